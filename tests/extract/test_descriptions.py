import pytest

from imgspider.extract.images.descriptions import read_text


@pytest.mark.parametrize(
    ("text", "description", "creator"),
    [
        ("Photo: Example Agency", None, "Example Agency"),
        ("Photo by Ann Example on Unsplash", None, "Ann Example"),
        ("© 2021 Ann Example. All rights reserved.", None, "Ann Example"),
        ("Boats at dawn. Image credit: Example Agency", "Boats at dawn.", "Example Agency"),
        ("Boats at dawn © Ann Example, CC BY 4.0", "Boats at dawn", "Ann Example"),
        ("Boote im Hafen | Foto: Anna Beispiel", "Boote im Hafen", "Anna Beispiel"),
        ("Boats at dawn. (Ann Example/Getty Images)", "Boats at dawn.", "Ann Example/Getty Images"),
        ("Boats at dawn Source: Ann Example", "Boats at dawn", "Ann Example"),
        ("Open Source: how it all began", "Open Source: how it all began", None),
        ("Courtesy of the Example Museum", None, "the Example Museum"),
    ],
)
def test_a_credit_is_taken_off_and_names_the_creator(text, description, creator):
    assert read_text(text) == (description, creator)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "IMG_2041.JPG",
            "DSC 0042",
            "Harbour-350x350-Blue",
            "my holiday.png",
            "hero-banner-2",
            "https://example.com/a",
            "Screenshot 2024-01-02",
        ),
        *("photo", "Image 12", "img1", "Click to enlarge", "2024-05-01", "OLYMPUS DIGITAL CAMERA", "alt text"),
    ],
)
def test_a_file_name_or_a_word_for_any_picture_describes_nothing(text):
    assert read_text(text) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        *("Photo: the harbour at dawn", "A photo by the sea", "Copyright law explained", "Kettle", "T-shirt", "港の船"),
        *("A credit card on a table", "Boeing 747", "The source of the Nile", "Figure 2: sales by month"),
    ],
)
def test_a_description_stays_whole(text):
    assert read_text(text) == (text, None)
