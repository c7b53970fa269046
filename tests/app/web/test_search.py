"""Every way to search, and refining with marks."""

import re

import pytest
from PIL import Image
from pillow_heif import register_heif_opener
from playwright.sync_api import expect
from skimage import data

from tests.support.browser import (
    address,
    button,
    drag_from_disk,
    drop,
    expect_drawn,
    expect_results,
    expect_round,
    mark,
    paste,
    pile,
    results,
    swipe,
)
from tests.support.pictures import encode, photo, scene

register_heif_opener()


def session_of(page, service):
    return service.call("GET", f"/sessions/{address(page)['session']}")


def expect_session_results(page, service):
    expect_results(page, service.query(session=address(page)["session"], unseen=True, k=60))


def test_a_click_finds_lookalikes_and_says_why(page, visit, album):
    visit(album)
    page.get_by_role("link", name="10.jpg").click()
    ranking = album.query(id=10, k=60)
    expect_results(page, ranking)
    labels = {feature["name"]: feature["label"] for feature in album.call("GET", "/features")["features"]}
    assert (
        results(page).first.locator(".name").text_content().removeprefix("Most alike in ") in labels.values()
    )
    button(results(page).first, "View large").click()
    best = ranking["results"][0]
    for name, part in best["parts"].items():
        row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=labels[name], exact=True))
        expect(row.get_by_role("cell").last).to_have_text(f"{part / best['distance'] ** 2:.0%}")
    page.go_back()
    page.get_by_label("Filter by tag").select_option("blue")
    expect_results(page, album.query(id=10, tag="blue"))


@pytest.mark.parametrize("way", ["drop", "drop on the bar", "paste", "choose"])
def test_a_picture_from_outside_is_searched_for_and_survives_a_reload(page, visit, album, way, tmp_path):
    picture = photo(99, "blue")
    visit(album)
    if way == "drop":
        drop(page, "Search by this picture", {"query.jpg": picture})
    elif way == "drop on the bar":
        (tmp_path / "query.jpg").write_bytes(picture)
        drag_from_disk(page, tmp_path / "query.jpg", page.get_by_role("search"))
    elif way == "paste":
        paste(page, {"query.jpg": picture})
    else:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Search by a picture").click()
        chooser.value.set_files({"name": "query.jpg", "mimeType": "image/jpeg", "buffer": picture})
    expect_results(page, album.call("POST", "/query?k=60", content=picture))
    page.reload()
    expect_drawn(page.get_by_alt_text("The query"))
    mark(page, 0, "Good")
    expect_session_results(page, album)
    assert album.total() == 25


def test_a_dragged_box_searches_by_a_region(page, visit, album):
    visit(album, "search?id=3")
    picture = page.get_by_alt_text("The query")
    expect_drawn(picture)
    box = picture.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"] + box["height"] + 30, steps=3)
    page.mouse.up()
    page.wait_for_url(re.compile("region="))
    region = address(page)["region"]
    assert [*map(float, region.split(","))] == pytest.approx([0.5, 0.25, 0.5, 0.75], abs=0.02)
    expect_results(page, album.query(id=3, region=region, k=60))
    button(page, "Use the whole picture").click()
    expect_results(page, album.query(id=3, k=60))


def test_colours_are_picked_and_mixed(page, visit, album):
    visit(album)
    button(page, "Search by colour").click()
    button(page, "Red").click()
    expect_results(page, album.query(color="d92b2b", k=60))
    button(page, "Blue").click()
    page.get_by_label("Share of Blue").fill("10")
    expect_results(page, album.query(color="d92b2b:1,2853c4:2", k=60))


def test_marks_move_both_levels_of_weights(page, visit, album):
    visit(album, "search?id=2")
    marks = {
        str(mark(page, index, kind)): grade
        for index, kind, grade in [(1, "Good", 1), (2, "Good", 1), (0, "Bad", -1)]
    }
    expect_round(page, 3)
    expect_session_results(page, album)
    session = session_of(page, album)
    assert session["marks"] == marks
    before, now = (each["weights"] for each in session["history"][-2:])
    features = [each for each in album.call("GET", "/features")["features"] if each["name"] in now | before]
    for feature, bar in zip(features, page.locator(".weight").all(), strict=True):
        weight, was = (round(100 * weights.get(feature["name"], 0)) for weights in (now, before))
        moved = f"{weight - was:+}".replace("-", "−") if weight != was else ""
        expect(bar).to_have_text(f"{feature['label']}{weight}%{moved}")

    heaviest = max(features, key=lambda feature: now.get(feature["name"], 0))
    weight, label = max(
        zip(session["component_weights"][heaviest["name"]], heaviest["components"], strict=True)
    )
    components = page.get_by_role("list", name="Component weights")
    expect(components).to_contain_text(f"{label}×{weight:.2f}")
    other = next(feature for feature in reversed(features) if feature is not heaviest)
    page.locator(".weight").nth(features.index(other)).click()
    page.mouse.move(0, 0)
    expect(components).to_contain_text(f"{len(other['components'])} components")


def test_the_tray_survives_a_reload_and_withdraws_and_undoes(page, visit, album):
    visit(album, "search?id=2")
    good, _ = mark(page, 0, "Good"), mark(page, 0, "Bad")
    page.reload()
    pile(page, "bad").click()
    expect_round(page, 3)
    expect(results(page)).to_have_count(23)
    assert session_of(page, album)["marks"] == {str(good): 1}
    button(page, "Undo").click()
    expect(pile(page, "bad")).to_have_count(1)
    for number in (1, 0):
        button(page, "Undo").click()
        expect_round(page, number)
    expect(page.get_by_role("region", name="Marked")).to_have_count(0)
    expect_results(page, album.query(id=2, k=60))


def test_marks_made_faster_than_the_replies_all_count(page, visit, album):
    visit(album, "search?id=2")
    expect(results(page)).to_have_count(24)
    button(page, "Good").evaluate_all("buttons => buttons.slice(0, 4).forEach((each) => each.click())")
    expect_round(page, 4)
    expect(results(page)).to_have_count(20)
    assert {*map(int, session_of(page, album)["marks"])} == set(album.nearest(id=2, k=4))
    expect_session_results(page, album)


def test_sliders_set_the_starting_weights_and_keep_the_marks(page, visit, album):
    visit(album, "search?id=2")
    button(page, "Adjust").click()
    page.get_by_role("slider", name="Edges").fill("100")
    page.wait_for_url(re.compile("water_filling%3A100"))
    expect_results(page, album.query(id=2, weights=address(page)["weights"], k=60))
    good = mark(page, 0, "Good")
    expect_round(page, 1)
    button(page, "Reset").click()
    page.wait_for_url(lambda url: "weights" not in url)
    expect_results(page, album.feedback({"k": 60, "unseen": True}, query_id=2, relevant=[good]))
    expect(pile(page, "good")).to_have_count(1)


def test_everything_marked_good_is_tagged_in_one_step(page, visit, album):
    visit(album, "search?id=20")
    good = {mark(page, 0, "Good"), mark(page, 0, "Good")}
    mark(page, 0, "Bad")
    page.get_by_label("Tag all good").fill("keepers")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Filter by tag")).to_contain_text("keepers (2)")
    assert {image["id"] for image in album.call("GET", "/images?tag=keepers")["images"]} == good
    page.get_by_role("link", name="Find more").click()
    expect(page.get_by_role("list", name="Suggestions").get_by_role("listitem")).to_have_count(25 - 3)


def test_a_busy_service_is_asked_again(page, visit, album):
    page.refusals = {503}
    page.route("**/query?*", lambda route: route.fulfill(status=503, headers={"retry-after": "1"}), times=1)
    visit(album, "search?id=2")
    expect_results(page, album.query(id=2, k=60))


def test_errors_are_worded_for_a_person(page, visit, album):
    page.refusals = {404}
    visit(album, "search?id=999")
    expect(page.get_by_role("alert").locator("p")).to_have_text("That picture is no longer in the library.")
    visit(album, "search?picture=1")
    expect(page.get_by_role("alert")).to_contain_text("Drop or paste it again")
    paste(page, {"empty.jpg": b""})
    expect(page.get_by_role("alert").locator("p")).to_have_text("The file is empty.")
    visit(album, "search?id=2&session=expired")
    expect(page.get_by_text("The marks of this link have expired")).to_be_visible()
    expect_results(page, album.query(id=2, k=60))
    expect(page.get_by_label("Search by words")).to_have_count(0)


@pytest.mark.parametrize("format", ["HEIF", "WEBP"])
def test_a_picture_from_outside_is_shown_upright_and_a_finger_draws_on_it(page, visit, album, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    page.set_viewport_size({"width": 390, "height": 700})
    visit(album)
    paste(page, {"query": encode(scene(99), format, exif=exif.tobytes())})
    picture = page.get_by_alt_text("The query")
    expect(picture).to_have_js_property("naturalHeight", 192)
    results(page).first.wait_for()
    swipe(page, picture, (0.4, 0.1), (0.6, 0.9))
    page.wait_for_url(re.compile("region="))
    assert [*map(float, address(page)["region"].split(","))] == pytest.approx([0.4, 0.1, 0.2, 0.8], abs=0.03)


def test_matches_stand_above_the_lookalikes_and_open_laid_over_the_query(page, visit, service):
    piece = Image.fromarray(data.coffee()).resize((300, 200))
    board = Image.new("RGB", (640, 400), "wheat")
    board.paste(piece, (64, 120))
    query, match = service.add(encode(piece), "piece.png"), service.add(encode(board), "board.png")
    service.add_photos([1])
    visit(service, f"search?id={query}")
    matches = page.get_by_role("list", name="Matches").get_by_role("listitem")
    expect(matches).to_have_attribute("data-id", str(match))
    expect(matches.locator("polygon")).to_be_visible()
    assert matches.bounding_box()["y"] < results(page).first.bounding_box()["y"]

    matches.get_by_role("link").click()
    laid_over = page.get_by_alt_text("laid over the match")
    expect_drawn(laid_over)
    box, frame = laid_over.bounding_box(), page.locator(".frame").bounding_box()
    scale = 640 / frame["width"]
    place = [box["x"] - frame["x"], box["y"] - frame["y"], box["width"], box["height"]]
    assert [scale * each for each in place] == pytest.approx([64, 120, 300, 200], abs=4)
