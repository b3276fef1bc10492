from unittest import mock

from django.test import TestCase

from imgspider import PreviewItem
from links import tasks
from links.models import Link


class CardTests(TestCase):
    def test_a_cards_title_is_shown(self):
        link = Link.objects.create(url="https://example.com/")
        card = PreviewItem(url=link.url, final_url=link.url, title="Boats & ships")
        with mock.patch.object(tasks.previewer, "preview", return_value=card):
            tasks.fetch_card(link.pk)
        self.assertContains(self.client.get("/"), "Boats &amp; ships")
