"""Driving the console in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def sign_in(page, url, token):
    page.goto(url)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation")).to_be_visible()


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
