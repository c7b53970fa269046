"""`group_by`, on every kind of ranking."""

import json

import pytest

from app.settings import Settings
from tests.support.pictures import photo
from tests.support.servers import flags, ids, lookalike, serving

PRODUCTS = {image_id: f"p{image_id % 5}" for image_id in range(1, 16)}
LONERS, COPY = [16, 17], 18
"""The loners have no product. The copy is of the picture of image 2, under a product of its own."""


@pytest.fixture(scope="module")
def shop_settings(tmp_path_factory):
    return Settings(data=tmp_path_factory.mktemp("shop") / "data")


@pytest.fixture(scope="module")
def shop(shop_settings):
    with serving(shop_settings) as client:
        for image_id, product in PRODUCTS.items():
            client.add(photo(image_id), metadata=json.dumps({"product": product}))
        client.add_photos(LONERS)
        client.add(photo(2), "copy.jpg", metadata='{"product": "other"}')
        yield client


def first_of_each(ranked, *query_ids):
    def group(image_id):
        return PRODUCTS.get(image_id, image_id)

    firsts = {}
    for image_id in ranked:
        firsts.setdefault(group(image_id), image_id)
    return [image_id for value, image_id in firsts.items() if value not in map(group, query_ids)]


@pytest.mark.parametrize("examples", [[1], [1, 2], [16]])
def test_each_other_product_appears_once_across_pages(shop, examples):
    pages = [shop.nearest(id=examples, group_by="product", k=3, offset=offset) for offset in (0, 3, 6)]
    assert [image_id for page in pages for image_id in page] == first_of_each(
        shop.nearest(id=examples), *examples
    )


def test_an_upload_has_no_group_of_its_own(shop):
    plain = ids(shop.call("POST", "/query?where=product!=p3", content=photo(1)))
    grouped = ids(shop.call("POST", "/query?where=product!=p3&group_by=product", content=photo(1)))
    assert (grouped[0], grouped) == (1, first_of_each(plain))


def test_a_field_that_no_image_has_changes_nothing(shop):
    assert shop.nearest(id=1, group_by="brand") == shop.nearest(id=1)


def test_copies_collapse_across_products(shop):
    plain = ids(shop.call("POST", "/query", content=photo(2)))
    both = ids(shop.call("POST", "/query?group_by=product&collapse=true", content=photo(2)))
    assert plain[:2] == [2, COPY]
    assert both == first_of_each([image_id for image_id in plain if image_id != COPY])


def test_a_session_keeps_its_grouping_and_a_later_one_is_for_that_call(shop):
    marks = {"query_id": 1, "relevant": [3], "irrelevant": [4]}
    plain = shop.feedback(**marks)
    expected = first_of_each(ids(plain), 1)
    assert shop.nearest(session=plain["session_id"], group_by="product") == expected
    assert shop.nearest(session=plain["session_id"]) == ids(plain)

    session = shop.call("POST", "/sessions?id=1&group_by=product")["session_id"]
    assert ids(shop.feedback(session_id=session, relevant=[3], irrelevant=[4])) == expected
    assert shop.nearest(session=session) == expected
    assert ids(shop.call("POST", f"/sessions/{session}/undo")) == first_of_each(shop.nearest(id=1), 1)


def test_a_classes_best_matches_are_grouped(shop):
    shop.call("PUT", "/classifiers/mine", json={"examples": {"a": [1, 2], "b": [3, 4]}})
    plain = ids(shop.call("GET", "/classifiers/mine/images?label=a"))
    grouped = ids(shop.call("GET", "/classifiers/mine/images?label=a&group_by=product&offset=1&k=5"))
    assert grouped == first_of_each(plain)[1:6]


def test_the_command_ranks_as_the_route_does(shop, shop_settings):
    options = ["--group-by", "product", "--contains", "PHOTO", "--json", *flags(shop_settings)]
    printed = ids(json.loads(lookalike("search", 1, 2, *options).stdout))
    assert printed == shop.nearest(id=[1, 2], group_by="product", contains="photo")
    assert len(printed) == 3
    assert "must all be ids" in lookalike("search", 1, "a.jpg", *options, check=False).stderr
