import pytest

from imgspider.extract.images.sized_addresses import guesses_from


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("/uploads/a-scaled.jpg", "/uploads/a.jpg"),
        ("/files/styles/medium/public/a.jpg?itok=x", "/files/a.jpg"),
        ("/cdn/shop/a_400x400_crop_center@2x.jpg?v=3", "/cdn/shop/a.jpg?v=3"),
        ("/demo/image/upload/c_fill,w_300/q_auto/v12/a.jpg", "/demo/image/upload/v12/a.jpg"),
        ("/media/a.jpg/v1/fill/w_300,h_200/a.jpg", "/media/a.jpg"),
        ("/_next/image?url=%2Fp%2Fa.jpg&w=640&q=75", "/p/a.jpg"),
        ("/images/I/71a._AC_SX300_.jpg", "/images/I/71a.jpg"),
        ("/album/thumbnails/a.jpg", "/album/a.jpg"),
        ("/2024/a.jpg?v=3", None),
        ("/smallholding/4x4.jpg", None),
    ],
)
def test_the_first_guess(small, large):
    guesses = [guess.url for guess in guesses_from("https://example.com" + small)]
    assert guesses[:1] == (["https://example.com" + large] if large else [])
