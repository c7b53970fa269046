"""Tags that learn, and classifiers made from tags."""

import math
import re

from playwright.sync_api import expect

from tests.support.browser import button, confirm, expect_results
from tests.support.servers import eventually


def tagged(service, tag):
    return [image["id"] for image in service.call("GET", "/images", params={"tag": tag})["images"]]


def test_a_tag_suggests_doubts_and_is_renamed_and_deleted(page, visit, album):
    name = "warm & <dry>"
    album.call("PATCH", "/images", json=[{"id": id, "add_tags": [name]} for id in (2, 3, 4, 20)])
    visit(album, "tags")
    page.get_by_role("link", name=name).click()

    def listed(kind):
        return album.call("GET", f"/tags/{kind}", params={"name": name, "k": 60})

    cards = page.locator(".cards > li")
    expect_results(page, listed("suggestions"))
    accepted = int(cards.first.get_attribute("data-id"))
    button(cards.first, "Accept").click()
    expect(cards).to_have_count(20)
    cards.last.get_by_role("link").press("b")
    expect(cards).to_have_count(19)
    assert tagged(album, name) == sorted([2, 3, 4, 20, accepted])
    button(page, "Undo").click()
    expect(cards).to_have_count(20)

    page.get_by_role("link", name="Doubts").click()
    expect_results(
        page, {"results": [each for each in listed("doubts")["results"] if each["id"] != accepted]}
    )
    button(page.locator("[data-id='20']"), "Remove the tag").click()
    expect(page.get_by_role("link", name="Tagged (4)")).to_be_visible()

    page.refusals = {404}  # The old name may be asked about once more.
    button(page, "Rename the tag").click()
    page.get_by_label("New name").fill("ruddy")
    confirm(page, "Rename")
    expect(page.get_by_role("heading", name="ruddy")).to_be_visible()
    button(page, "Delete the tag").click()
    confirm(page, "Delete")
    expect(page.get_by_role("heading", name="Tags")).to_be_visible()
    assert tagged(album, "ruddy") == tagged(album, name) == []


def test_a_class_lists_only_what_is_labelled_so(page, visit, album):
    visit(album, "classes")
    verdicts = {id: album.call("GET", f"/classifiers/buildings/images/{id}") for id in range(1, 26)}
    for label in ("building", "intermediate", "non-building"):
        page.get_by_role("link", name=label.capitalize(), exact=True).click()
        scores = {id: each["scores"][label] for id, each in verdicts.items() if each["label"] == label}
        if scores:
            expect_results(
                page, {"results": [{"id": id} for id in sorted(scores, key=lambda id: -scores[id])]}
            )
            sure = min(0.99, math.exp(max(scores.values())))
            expect(page.locator(".why").first).to_have_text(f"{sure:.0%} sure")
        else:
            expect(page.get_by_text(f"Nothing is labelled “{label}”")).to_be_visible()


def test_a_classifier_is_made_from_tags_corrected_mended_and_deleted(page, visit, service):
    red, green, blue = (
        service.add_photos([n, n + 1], color, tag=color)
        for n, color in [(1, "red"), (3, "green"), (5, "blue")]
    )

    def examples():
        return service.call("GET", "/classifiers/hues")["examples"]

    visit(service, "classes")
    button(page, "New classifier").click()
    page.get_by_label("Name").fill("hues")
    page.get_by_role("checkbox", name="red").check()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("two classes or more")
    page.get_by_role("checkbox", name="blue").check()
    confirm(page, "Save")
    assert examples() == {"red": red, "blue": blue}

    [late] = service.add_photos([7], "red")
    page.get_by_role("link", name="Red").click()
    page.get_by_label("Make 7.jpg an example of").select_option("Is red")
    eventually(lambda: late in examples()["red"])

    page.refusals = {404, 409}
    service.call("POST", "/images/delete", json={"ids": blue})
    button(page, "Mend it").click()
    page.get_by_role("checkbox", name="green").check()
    confirm(page, "Save")
    assert examples() == {"red": [*red, late], "green": green}
    button(page, "Delete the classifier").click()
    confirm(page, "Delete")
    expect(page).to_have_url(re.compile("classes$"))
    assert len(service.call("GET", "/classifiers")["classifiers"]) == 1
