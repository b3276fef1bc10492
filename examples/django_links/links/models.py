from django.db import models


class Link(models.Model):
    url = models.TextField()
    card = models.JSONField(null=True)  # null until the task has run
    picture = models.BinaryField(null=True)
