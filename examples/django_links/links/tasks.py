import logging
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

import imgspider
from links.models import Link

# One for each process. It starts on first use, and again after a fork.
previewer = imgspider.Previewer()
threads = ThreadPoolExecutor(4)


def fetch_card(link_id):
    card = previewer.preview(Link.objects.get(pk=link_id).url, timeout=20)
    Link.objects.filter(pk=link_id).update(card=card.to_dict(), picture=card.thumbnail_bytes(width=1040))


def enqueue(link_id):
    def run():
        try:
            fetch_card(link_id)
        except Exception:
            logging.exception("No card for link %d", link_id)
        finally:
            connection.close()

    transaction.on_commit(lambda: threads.submit(run))
