"""The server's page, used in a browser with slow, hung and failing replies."""

import re
from contextlib import ExitStack
from dataclasses import replace

import pytest
from browser import colour, contrast, in_thread, visit
from playwright.sync_api import expect

import sentiment_lab
from sentiment_lab.inference.serve.app import make_app


@pytest.fixture(scope="module")
def model(trained):
    return sentiment_lab.load(trained("model=nbsvm"))


@pytest.fixture
def open_page(browser):
    """Serves a model and opens its page."""
    with ExitStack() as stack:

        def open_it(model, **options):
            address = stack.enter_context(in_thread(make_app(model)))
            return stack.enter_context(visit(browser, address, **options))

        yield open_it


@pytest.fixture
def page(open_page, model):
    """The page, with the answer for a first text."""
    page = open_page(model, has_touch=True).page
    enter(page, "great lovely but rude")
    return page


def enter(page, text):
    page.fill("#text", text)
    expect(page.locator("#words[aria-busy=false] #explanation")).to_have_text(text)


def renamed(model, *labels):
    return replace(model, task=replace(model.task, labels=labels))


def test_it_answers_as_one_types_and_text_stays_text(open_page, model):
    seen = open_page(model, width=375)
    page = seen.page
    page.get_by_label("Type a sentence").press_sequentially("awful")
    expect(page.locator("#explanation")).to_have_text("awful")
    expect(page.locator("#label")).to_have_text("negative")
    enter(page, "😀 great lovely <img src=x onerror=alert(1)> but rude")
    expect(page.locator("#label")).to_have_text("positive")
    expect(page.locator("#explanation .against")).to_have_text(["rude"])
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert seen.errors == [] and all(address.startswith(page.url) for address in seen.requests)


def test_a_slow_reply_hides_the_old_answer_and_never_replaces_a_newer_one(page):
    held = []
    page.route("**/predict", lambda route: held.append(route), times=1)
    page.fill("#text", "lovely and slow")
    assert page.locator("#answer").get_attribute("aria-busy") == "true"
    expect(page.locator("#label")).to_be_hidden()
    expect(page.locator("#explanation")).to_be_hidden()
    expect(page.get_by_role("status")).to_contain_text("Waiting")
    enter(page, "awful")
    late = {"text": "lovely and slow", "label": "positive", "probabilities": {}}
    held[0].fulfill(json={"predictions": [late]})
    page.evaluate("fetch('health')")
    expect(page.locator("#label")).to_have_text("negative")
    expect(page.get_by_role("status")).to_be_empty()


def test_a_hung_server_is_reported_and_its_late_answer_is_shown(page):
    held = []
    page.clock.install()
    page.route("**/predict", lambda route: held.append(route), times=1)
    page.fill("#text", "awful")
    expect(page.get_by_role("status")).to_contain_text("Waiting")
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("No answer after 10 seconds")
    expect(page.locator("#label")).to_be_hidden()
    held[0].continue_()
    expect(page.locator("#explanation")).to_have_text("awful")
    expect(page.locator("#problem")).to_be_empty()


def test_a_failure_is_told_and_can_be_tried_again(page):
    for fail, said in (
        (lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), "status 502"),
        (lambda route: route.fulfill(status=504, json={"error": "timeout"}), "status 504"),
        (lambda route: route.fulfill(status=200, body="<p>Please sign in"), "holds no answer"),
        (lambda route: route.fulfill(status=503, json={"detail": "Too busy."}), "Too busy."),
        (lambda route: route.abort(), "Is it still running?"),
    ):
        page.route("**/predict", fail, times=1)
        page.fill("#text", f"awful {said}")
        expect(page.get_by_role("alert")).to_contain_text(said)
        assert page.locator("#answer").is_hidden() and page.locator("#words").is_hidden()
        page.get_by_text("Try again").click()
        expect(page.locator("#words[aria-busy=false]")).to_contain_text(f"awful {said}")
        expect(page.locator("#problem")).to_be_empty()


def test_after_back_the_text_has_its_answer(page):
    page.get_by_text("openapi.json").click()
    page.wait_for_url("**/openapi.json")
    page.go_back()
    expect(page.locator("#text")).to_have_value("great lovely but rude")
    expect(page.locator("#explanation")).to_have_text("great lovely but rude")
    expect(page.locator("#label")).to_be_visible()


def test_weights_are_read_by_keyboard_touch_and_screen_reader(page, model):
    (answer,) = model.predict("great lovely but rude", explain=True)
    great, lovely, _, rude = (abs(each["weight"]) for each in answer["explanation"])
    page.keyboard.press("Tab")
    expect(page.locator("#weight")).to_have_text(f"great: {great:.2f} towards")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#weight")).to_have_text(f"lovely: {lovely:.2f} towards")
    page.get_by_role("button", name=f"rude: {rude:.2f} against").tap()
    expect(page.locator("#weight")).to_have_text(f"rude: {rude:.2f} against")


def test_each_line_keeps_its_own_direction(page):
    enter(page, "الفندق سيء\n(really) awful...")

    def place(word):
        return page.locator("#explanation span", has_text=word).bounding_box()["x"]

    assert place("really") < place("awful") < place("سيء") < place("الفندق")
    lines = page.locator("#explanation > *")
    assert lines.evaluate_all("all => all.map((line) => getComputedStyle(line).direction)") == [
        "rtl",
        "ltr",
    ]


def test_a_text_that_is_too_long_is_told_so(page):
    page.fill("#text", "😀" * 10_001)
    expect(page.get_by_role("alert")).to_have_text(re.compile("too long: it has 10,001 characters"))
    expect(page.locator("#answer")).to_be_hidden()


def test_labels_keep_their_order(open_page, model):
    page = open_page(renamed(model, "-1", "1")).page
    enter(page, "great")
    expect(page.locator("#probabilities bdi")).to_have_text(["-1", "1"])


def test_in_the_dark_on_a_phone_names_stay_whole_and_all_can_be_read(open_page, model):
    names = "Kundenunzufriedenheit", "very_satisfied_and_would_recommend_us"
    page = open_page(renamed(model, *names), width=320, color_scheme="dark").page
    enter(page, "great")
    lines = """name => [...name.childNodes].filter((part) => part.data).map((part) => {
        const range = document.createRange();
        range.selectNode(part);
        return range.getClientRects().length;
    })"""
    for name in page.locator("#answer bdi").all():
        assert set(name.evaluate(lines)) == {1}
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    card = colour(page.locator("#answer"), "backgroundColor")
    for bar in page.locator(".bar").all():
        empty, full = (colour(part, "backgroundColor") for part in (bar, bar.locator("div")))
        assert contrast(full, card) > 3 > contrast(empty, card)
    behind = colour(page.locator("html"), "backgroundColor")
    assert max(behind) < 64 and contrast(colour(page.locator("#problem")), behind) >= 4.5


def test_a_model_that_is_not_sure_says_so(open_page, model):
    page = open_page(replace(model, sure=0.7)).page
    enter(page, "zzz")
    expect(page.locator("#label")).to_have_text("Not sure")
    expect(page.locator("#probabilities li")).to_have_count(2)


def test_a_rating_comes_with_its_expected_value(open_page, trained, targets):
    model = sentiment_lab.load(trained("model=nbsvm", *targets["ratings"]))
    page = open_page(model).page
    enter(page, "great lovely")
    score = model.predict("great lovely")[0]["score"]
    expect(page.locator("#label")).to_have_text("5")
    expect(page.locator("#remark")).to_contain_text(f"{score:.2f}, on a scale from 1 to 5")


def test_several_labels_are_shown_or_none(open_page, trained, targets):
    model = sentiment_lab.load(trained("model=nbsvm", *targets["labels"]))
    page, text = open_page(model).page, "great lovely great awful rude awful"
    enter(page, text)
    (answer,) = model.predict(text)
    assert len(answer["labels"]) == 2
    expect(page.locator("#label")).to_have_text(", ".join(answer["labels"]))
    expect(page.locator(".chosen bdi")).to_have_text(answer["labels"])
    expect(page.locator("#explained")).to_have_text(
        max(answer["labels"], key=answer["probabilities"].get)
    )
    page = open_page(replace(model, task=replace(model.task, threshold=1.0))).page
    enter(page, "zzz")
    expect(page.locator("#label")).to_have_text("No label applies")
