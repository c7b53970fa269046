"""Marks outlast changes of the query, failures and outages."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    address,
    button,
    expect_drawn,
    expect_results,
    expect_round,
    mark,
    pile,
    results,
)

UNSEEN = {"k": 60, "unseen": True}


def test_undo_takes_back_a_change_of_region_and_back_keeps_the_marks(page, visit, album):
    visit(album, "search?id=2")
    page.get_by_label("Filter by tag").select_option("red")
    expect(results(page)).to_have_count(7)
    good = mark(page, 0, "Good")
    page.go_back()
    taught = album.feedback(UNSEEN, query_id=2, relevant=[good])
    expect_results(page, taught)

    page.locator(".scroller").evaluate("element => element.scrollTop = 300")
    button(page, "Search a region").click()
    expect(page.locator(".scroller")).to_have_js_property("scrollTop", 0)
    expect_results(
        page, album.feedback(UNSEEN | {"region": "0.25,0.25,0.5,0.5"}, query_id=2, relevant=[good])
    )
    button(page, "Undo").click()
    expect_results(page, taught)
    assert "region" not in address(page)

    button(page, "Clear the marks").click()
    expect_round(page, 0)
    button(page, "Undo").click()
    expect(pile(page, "good")).to_have_count(1)


def test_marks_outlast_a_failed_change_a_deleted_image_and_an_expired_session(page, visit, service):
    service.add_photos(range(1, 8))
    page.refusals = {404, 500}
    visit(service, "search?id=1")
    kept, deleted = mark(page, 0, "Good"), mark(page, 0, "Good")
    page.route("**/sessions?*", lambda route: route.fulfill(status=500), times=1)
    button(page, "Search a region").click()
    expect(page.get_by_role("alert")).to_contain_text("answered 500")
    expect(pile(page, "good")).to_have_count(2)
    service.call("DELETE", f"/sessions/{address(page)['session']}")
    service.call("DELETE", f"/images/{deleted}")
    button(page, "Undo").click()
    expect_results(page, service.feedback(UNSEEN, query_id=1, relevant=[kept]))
    expect(pile(page, "good")).to_have_count(1)
    service.call("DELETE", f"/images/{kept}")
    expect(page.get_by_text("A marked picture is no longer in the library")).to_be_visible()


def test_a_link_brings_its_marks(page, visit, album):
    taught = album.feedback(UNSEEN, query_id=2, relevant=[3], irrelevant=[9])
    visit(album, f"search?id=2&session={taught['session_id']}")
    expect_results(page, taught)
    expect(pile(page, "bad")).to_have_attribute("alt", "9.jpg")


@pytest.mark.parametrize("fault", ["refused", "hung"])
def test_a_mark_that_did_not_arrive_says_so_and_is_sent_again(page, visit, album, fault):
    page.refusals = {500}
    page.route("**/feedback?*", lambda route: fault == "refused" and route.fulfill(status=500), times=1)
    visit(album, "search?id=2")
    button(results(page).first, "Good").click()
    expect(page.get_by_text("1 mark not saved yet")).to_have_css("opacity", "1")
    if fault == "refused":
        button(page, "Try again").click()
    expect(results(page)).to_have_count(23)
    expect(page.get_by_text("not saved yet")).to_have_count(0)
    assert album.call("GET", f"/sessions/{address(page)['session']}")["marks"] == {
        str(album.nearest(id=2)[0]): 1
    }


def test_marks_and_thumbnails_wait_out_an_outage(page, visit, album):
    page.refusals = {"ERR_INTERNET_DISCONNECTED", "ERR_FAILED"}
    page.route("**/images/3/thumbnail?*", lambda route: route.abort())
    visit(album, "search?id=2")
    expect(results(page)).to_have_count(24)
    page.context.set_offline(True)
    button(page.locator("[data-id='9']"), "Bad").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute_all()
    page.context.set_offline(False)
    expect(results(page)).to_have_count(23)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect_drawn(page.get_by_alt_text("3.jpg", exact=True))


def test_a_new_colour_leads_and_the_marks_for_the_old_one_are_kept(page, visit, album):
    visit(album, "search?color=d92b2b:5")
    good = mark(page, 0, "Good")
    panel = page.locator(".panel")
    button(panel, "Blue").click()
    button(panel, "Red").click()
    blue = [each for each in album.query(color="2853c4", k=60)["results"] if each["id"] != good]
    expect_results(page, {"results": blue})
    expect(pile(page, "good")).to_have_count(1)
    expect(page.get_by_text("other colours")).to_be_visible()


def test_a_full_tray_is_all_in_reach_and_a_double_click_withdraws_one(page, visit, crowd):
    taught = crowd.feedback(query_id=1, relevant=list(range(2, 32)), irrelevant=[2000])
    page.set_viewport_size({"width": 800, "height": 700})
    visit(crowd, f"search?id=1&session={taught['session_id']}")
    good = pile(page, "good")
    good.first.hover()
    page.mouse.wheel(0, 3000)
    expect(good.last).to_be_in_viewport(ratio=0.9)
    pile(page, "bad").hover()  # This fails if anything covers it.
    good.last.dblclick()
    expect(page.get_by_text(re.compile("^29 good"))).to_be_visible()
    expect_round(page, 2)


def test_a_search_says_how_many_remain_once_it_has_marks_enough(page, visit, crowd):
    visit(crowd, "search?id=1")
    expect(page.get_by_text("Mark a few good or bad")).to_be_visible()
    taught = crowd.feedback(UNSEEN, query_id=1, relevant=list(range(2, 20)), irrelevant=[2000, 2001, 2002])
    visit(crowd, f"search?id=1&session={taught['session_id']}")
    expect(page.get_by_text(f"About {round(taught['remaining']):,} more to find")).to_be_visible()
