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


@pytest.mark.parametrize(
    ("shown", "original"),
    [
        ("/media/A?format=jpg&name=small", "https://cdn.example/media/A?format=jpg&name=orig"),
        ("/media/A.jpg:small", "https://cdn.example/media/A.jpg:orig"),
        ("/a.jpg?type=s468", "https://cdn.example/a.jpg"),
        ("/image/fetch/w_424,c_limit,f_webp/https%3A%2F%2Fexample.org%2Fa.png", "https://example.org/a.png"),
        ("/unsafe/300x200/smart/https://example.org/a.jpg", "https://example.org/a.jpg"),
        ("/example.org/uploads/a.jpg?resize=300%2C200&ssl=1", "https://example.org/uploads/a.jpg"),
        ("/?url=example.org/a.jpg&w=300", "https://example.org/a.jpg"),
        ("/proxy?src=https%3A%2F%2Fexample.org%2Fa.jpg", "https://example.org/a.jpg"),
    ],
)
def test_a_named_size_and_a_proxy_are_undone(shown, original):
    assert next(guesses_from("https://cdn.example" + shown)).url == original


def test_a_proxy_with_an_unknown_option_is_left_alone():
    guesses = guesses_from("https://cdn.example/fetch/e_hide:faces/https://example.org/a.jpg")
    assert "https://example.org/a.jpg" not in [each.url for each in guesses]
