"""Look at as few of a page's candidates as it takes to know the winner."""

import asyncio
from dataclasses import replace

from imgspider.arguments import Images
from imgspider.frontier.looks import Look
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.classic import trusted
from imgspider.imaging.filters import is_sprite
from imgspider.imaging.pickers import Picker, rank_by
from imgspider.imaging.size import Size
from imgspider.pipelines.lookout import Lookout
from imgspider.reasons import Reason

_PROBES_AT_ONCE = 4


async def find_winner(visit: Visit, lookout: Lookout) -> None:
    """Scores only fall as more is learnt, so the search ends when the leader has been seen whole."""
    contenders = visit.contenders
    harvesting = visit.arguments.images is Images.ALL and not visit.alone
    probed: set[str] = set()
    seen: set[str] = set()

    async def probe(candidate: Candidate) -> None:
        probed.add(candidate.url)
        await lookout.probe(visit, candidate, lambda size: _would_lead(visit, candidate, size))

    async def see(candidate: Candidate) -> None:
        seen.add(candidate.url)
        keep = harvesting and not is_sprite(candidate.url) and visit.arguments.picker is Picker.SMART
        await lookout.see(visit, [candidate], harvest=keep and candidate.source is not Source.EMBEDDED)

    if visit.arguments.picker is Picker.REDDIT and not trusted(contenders):
        await asyncio.gather(*map(probe, contenders))
        await asyncio.gather(*(see(each) for each in contenders if _is_unknown(visit.looks[each.url])))
    while (ranking := _ranking(visit)) and (leader := ranking[0]).url not in seen:
        unsized = [each for each in ranking if not (each.size or each.declared or each.url in probed)]
        if unsized and unsized[0] is leader and len(ranking) > 1 and not harvesting:
            # The favourite is usually good. If it was not, the page is likely full of small pictures.
            # Where ranges are ignored, one at a time lets the winner be known while its bytes are still coming.
            ranges_work = any(visit.looks[url].http_status == 206 for url in probed)
            await asyncio.gather(*map(probe, unsized[: _PROBES_AT_ONCE if ranges_work else 1]))
        else:
            await see(leader)


def _is_unknown(look: Look) -> bool:
    return not (look.size or look.reason)


def _ranking(visit: Visit) -> list[Candidate]:
    apply_looks(visit)
    ranking = rank_by(visit.arguments.picker, visit.contenders, visit.arguments.filters)
    return [each.candidate for each in ranking if each.score]


def _would_lead(visit: Visit, candidate: Candidate, size: Size) -> bool:
    if visit.arguments.picker is Picker.REDDIT:
        return False  # not known until every rival has been sized
    sized = replace(candidate, size=size)
    rivals = [sized if each is candidate else each for each in visit.contenders]
    best = rank_by(visit.arguments.picker, rivals, visit.arguments.filters)[0]
    return best.candidate is sized and best.score > 0


def apply_looks(visit: Visit) -> None:
    for candidate in visit.contenders:
        if look := visit.looks.get(candidate.url):
            candidate.size, candidate.style = look.size, look.style
            # An opt-out forbids keeping a copy, not naming the picture. A link to a blank picture is that picture.
            harmless = look.reason is Reason.OPTED_OUT or (
                look.reason is Reason.PLACEHOLDER and candidate.source is Source.LINK
            )
            candidate.problem = (
                f"{look.reason}: {(look.detail or '').rstrip('.')}" if look.reason and not harmless else None
            )
