"""A crawl observes, the resolver decides, and everything else reads its verdicts.

Each stage adds relations to a catalog and changes none, and no rule looks at the order in which things were seen.
A *subject* is an image's address, and a *picture* is a file with all of its copies. These relations are for readers:

    previews    the card that counts for each link
    images      the record that counts for each id, with its final verdict
    kept        a record for each kept picture, with the file that stands for it and its `identity`
    copies      for each other record of a kept picture, its `id` and the `kept_id`
    shown       each page that still shows an image, with what it says of it
    addresses   every `address` by which the image at a `url` is known
    pictures    for each file's `sha256`, its `picture`
"""
