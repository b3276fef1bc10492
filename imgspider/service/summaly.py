"""A preview record as Misskey expects it from a summary proxy."""

from imgspider.service.cache import Preview
from imgspider.service.oembed import player_url


def summaly_reply(preview: Preview, thumbnail: str | None, icon: str | None) -> dict[str, object]:
    player = player_url(preview)
    return {
        "url": preview["final_url"],
        "title": preview["title"],
        "description": preview["description"],
        "sitename": preview["site_name"],
        "icon": icon,
        "thumbnail": thumbnail,
        "thumbnailStyle": {"large": "summary_large_image", "small": "summary"}.get(preview["layout"]),
        "player": {
            "url": player,
            "width": preview["embed_width"],
            "height": preview["embed_height"],
            "allow": ["fullscreen", "picture-in-picture"] if player else [],
        },
        "sensitive": bool(preview["sensitive"]),
        "activityPub": None,
        "fediverseCreator": None,
    }
