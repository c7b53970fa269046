"""Reviewing and merging groups of copies."""

from playwright.sync_api import expect

from tests.support.browser import button, confirm
from tests.support.pictures import encode, photo, scene


def add_copy(service, seed, width, **form):
    picture = scene(seed, size=(384, 256)).resize((width, width * 2 // 3))
    return service.add(encode(picture, "JPEG", quality=90), f"{seed}-{width}.jpg", **form)


def test_a_group_appears_by_itself_shows_every_member_and_is_merged_into_the_chosen_one(page, visit, service):
    visit(service, "duplicates")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    ids = [add_copy(service, 1, width, tag=f"w{width}") for width in range(216, 385, 24)]
    members = page.locator(".group").get_by_role("listitem")
    expect(members).to_have_count(8)
    expect(members.filter(has_text="Best copy")).to_contain_text("384 × 256")
    expect(page.get_by_label("Keep 1-384.jpg")).to_be_checked()
    [group] = service.call("GET", "/duplicates")["groups"]
    expect(page.locator(".bar")).to_contain_text(f"1 group · {group['spare_bytes'] / 1000:.0f} kB to be won")

    page.get_by_label("Keep 1-240.jpg").check()
    button(page, "Merge").click()
    expect(page.get_by_role("dialog")).to_contain_text("7 files stored by Lookalike will be deleted")
    confirm(page, "Merge")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    [kept] = service.call("GET", "/images")["images"]
    assert (kept["id"], len(kept["tags"])) == (ids[1], 8)


def test_merging_all_keeps_the_chosen_and_names_the_groups_that_it_leaves(page, visit, service):
    page.refusals = {409}
    for copy in "ab":
        service.add(photo(1), f"plain-{copy}.jpg")
        service.add(photo(2), f"priced-{copy}.jpg", metadata=f'{{"price": "{copy}"}}')
        service.add(photo(3), f"keyed-{copy}.jpg", key=copy)
    visit(service, "duplicates")
    page.get_by_label("Keep plain-b.jpg").check()
    button(page, "Merge all").click()
    confirm(page, "Merge all")
    activity = page.get_by_label("Activity")
    expect(activity).to_contain_text("Merged 1 group · 1 skipped")
    expect(activity).to_contain_text("priced-a.jpg has copies that differ in price")
    expect(activity.get_by_role("list", name="Failures")).to_contain_text("keyed-a.jpg")
    expect(page.locator(".group")).to_have_count(2)
    assert [image["name"] for image in service.call("GET", "/images?contains=plain")["images"]] == [
        "plain-b.jpg"
    ]
