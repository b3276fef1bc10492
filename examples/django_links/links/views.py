from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from links.models import Link
from links.tasks import enqueue


def index(request):
    if url := request.POST.get("url", "").strip():
        enqueue(Link.objects.create(url=url).pk)
        return redirect("/")
    return render(request, "links/index.html", {"links": Link.objects.defer("picture").order_by("-pk")[:50]})


def picture(request, pk):
    link = get_object_or_404(Link, pk=pk, picture__isnull=False)
    return HttpResponse(bytes(link.picture), content_type="image/jpeg")


urlpatterns = [path("", index), path("<int:pk>.jpg", picture, name="picture")]
