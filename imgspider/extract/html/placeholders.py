"""What a template or a script leaves where it had no value."""

import re

_VARIABLE = (
    r"\{\{[^{}]*\}\}|\{%[^%]*%\}|[$#]\{[^{}]*\}|<%=?[^%]*%>|%%?[A-Za-z_]+%%?|__[A-Z_]+__"
    r"|\{[a-z_.]+\}|\[object \w+\]|null|undefined|NaN|None"
)
_LOADING = (
    r"loading|please wait|wird geladen|lädt|bitte warten|chargement(?: en cours)?|veuillez patienter|cargando"
    r"|carregando|a carregar|caricamento(?: in corso)?|bezig met laden|laddar|indlæser|ladataan|ładowanie"
    r"|wczytywanie|načítání|načítava sa|učitavanje|betöltés|se încarcă|yükleniyor|загрузка|завантаження|зареждане"
    r"|φόρτωση|memuat|đang tải|กำลังโหลด|טוען|جاري? التحميل|読み込み中|ロード中|(?:正在)?[加載载]{2}中?|載入中|로딩 ?중"
)
# All of the text: a headline about templates has words around its braces.
_PLACEHOLDER = re.compile(
    rf"(?:(?:{_VARIABLE})[\s|:,·–—-]*+)++|(?i:null|undefined|{_LOADING}|lorem ipsum\b.*)[ .…。]*+"
    r"|(?i:javascript (?:is )?(?:required|disabled|not available|not enabled))\.?"
    r"|(?i:laden|laster)(?:\.{3}|…)"  # ordinary words without their dots
)


def is_placeholder(text: str) -> bool:
    return len(text) < 300 and bool(_PLACEHOLDER.fullmatch(text))
