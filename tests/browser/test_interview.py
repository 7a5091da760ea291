import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, give_quantiles
from tests.servers import ok

FILE = {
    "nodes": [
        {"id": "depth", "unit": "m", "unbounded": True},
        {"id": "flow", "parents": [{"id": "depth"}]},
    ]
}

DIKE = {
    "cases": "floods",
    "seeds": [{"id": "peak", "label": "Last year's peak", "unit": "m³/s", "realisation": 9}],
    "nodes": [
        {"id": "level", "label": "منسوب المياه", "unit": "m", "description": "At the toe."},
        {"id": "clay", "label": "粘土被覆層の厚さ", "unit": "m", "low": 0, "high": 6},
        {"id": "grass", "label": "Grasbekledingserosiebestendigheid", "states": ["poor", "good"]},
        {
            "id": "flow",
            "label": "Seepage",
            "scale": "log",
            "parents": [{"id": "clay"}, {"id": "level"}, {"id": "grass"}],
        },
    ],
}


def tab_to(page, target):
    """Presses Tab until the target has the focus, which must show at every stop."""
    for _ in range(12):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def press(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def arrive(page, words):
    """Each screen starts at its heading."""
    heading = page.get_by_role("heading", level=1)
    expect(heading).to_contain_text(words)
    page.wait_for_load_state()
    expect(heading).to_be_focused()


def write(page, text):
    for number, part in enumerate(text.split("\t")):
        if number:
            page.keyboard.press("Tab")
        page.keyboard.type(part)


@pytest.mark.slow
def test_a_whole_interview_on_a_small_phone_with_the_keyboard_alone(open_page, look, analyst):
    expert = analyst.invite(analyst.model(DIKE))
    page = open_page(phone=True, refusals=True, color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 568})
    keys, spoken = page.keyboard, page.locator("[aria-live=polite]")
    page.goto(expert.link)
    arrive(page, "Welcome")
    press(page, page.get_by_role("link", name="Start the interview"))

    arrive(page, "Last year's peak")
    write(page, "\t5\n\n8\n")  # Enter moves on, and saves from the last field
    expect(page.get_by_role("alert")).to_have_text("Enter a number.")
    expect(page.get_by_label("High (")).to_be_focused()
    look(page, "keyboard-refused")
    write(page, "12")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(spoken).to_contain_text("1 in 10 chance")
    write(page, "\n\n")

    arrive(page, "منسوب المياه")
    write(page, "\t-1\n4\n2,5\n")
    arrive(page, "粘土被覆層の厚さ")
    write(page, "\t0.5\n7\n2")
    expect(spoken).to_contain_text("7 is above the upper bound, 6")
    keys.press("Shift+Tab")  # which selects what is there
    write(page, "4\n\n")
    arrive(page, "Grasbekleding")
    write(page, "\t30")
    expect(spoken).to_contain_text("leaves 70 of 100")
    look(page, "keyboard-states")
    write(page, "\n70\n")
    arrive(page, "Seepage")
    write(page, "\t1e-3\n3\n0.05\n")

    arrive(page, "What influences “Seepage” most?")
    press(page, button(page, "Move منسوب المياه up"))
    expect(page.locator("#moved")).to_have_text("منسوب المياه is number 1 of 3.")
    expect(button(page, "Move منسوب المياه up")).to_be_focused()
    look(page, "keyboard-order")
    press(page, button(page, "Continue"))

    arrive(page, "was above 2.5 m. In how many is “Seepage” above 0.05?")
    tab_to(page, page.get_by_role("slider"))
    keys.press("PageUp")
    keys.press("PageUp")
    expect(page.get_by_label("Your answer", exact=True)).to_have_value("70")
    expect(spoken).to_contain_text("a strong link")
    look(page, "keyboard-arc")
    write(page, "\t\tAs in the last flood.\t\n")

    arrive(page, "was above 2 m")
    tab_to(page, page.get_by_label("Your answer", exact=True))
    write(page, "30")
    expect(spoken).to_contain_text("between 40 and 100")
    keys.press("Enter")
    expect(page.locator("#preview .warning")).to_be_focused()
    look(page, "keyboard-out-of-range")
    press(page, page.get_by_role("link", name="Ratio to the first influence"))
    arrive(page, "How strong is the link")
    tab_to(page, page.get_by_label("Your answer", exact=True))
    write(page, "-0.5")
    expect(spoken).to_contain_text("lower “Seepage”")
    look(page, "keyboard-ratio")
    keys.press("Enter")

    arrive(page, "was “good”")
    press(page, button(page, "I don't know"))
    arrive(page, "Your answers")
    look(page, "keyboard-end")
    write(page, "\t\n")
    arrive(page, "Thank you")
    answers = [question["answer"] for question in expert.questions()]
    assert [answer["values"] or answer["value"] for answer in answers] == [
        [5, 8, 12],
        [-1, 2.5, 4],
        [0.5, 2, 4],
        [0.3, 0.7],
        [0.001, 0.05, 3],
        0.7,
        -0.5,
        None,
    ]
    assert answers[5]["rationale"] == "As in the last flood."


@pytest.mark.slow
def test_trying_again_after_a_lost_connection_sends_what_was_chosen(open_page, look, analyst):
    expert, phone = analyst.invite(analyst.model(FILE)), open_page(phone=True, refusals=True)
    phone.goto(expert.link)
    phone.get_by_role("link", name="Start the interview").tap()
    for title, choice in [("depth", "Save and continue"), ("flow", "I don't know")]:
        give_quantiles(phone, title, "1", "2", "4")
        phone.route("**/questions/**", lambda route: route.abort())
        phone.get_by_label("Median").fill("3")
        expect(phone.locator("#preview")).to_be_empty()
        phone.get_by_label("Why do you think so?").fill(choice)
        button(phone, choice).tap()
        expect(phone.get_by_role("alert")).to_contain_text("not saved")
        look(phone, "interview-offline")
        phone.unroute("**/questions/**")
        button(phone, "Try again").tap()
    expect(phone.get_by_text("Question 3 of 3")).to_be_visible()
    phone.wait_for_load_state()
    phone.get_by_role("slider").tap()
    expect(phone.get_by_label("Your answer", exact=True)).to_have_value("50")
    answers = [expert.question(node)["answer"] for node in ("depth", "flow")]
    assert [(each["values"], each["rationale"]) for each in answers] == [
        ([1, 3, 4], "Save and continue"),
        (None, "I don't know"),
    ]


def test_two_interviews_in_one_browser_never_mix(open_page, analyst):
    model = analyst.model(FILE)
    experts, first = [analyst.invite(model, name) for name in "AB"], open_page()
    tabs, sent = [first, first.context.new_page()], []
    first.context.on("request", lambda request: sent.append(f"{request.url} {request.headers}"))
    for tab, expert in zip(tabs, experts, strict=True):
        tab.goto(expert.link)
        tab.get_by_role("link", name="Start the interview").click()
    for tab, median in zip(tabs, "23", strict=True):
        give_quantiles(tab, "depth", "1", median, "4")
        button(tab, "Save and continue").click()
        expect(tab.get_by_text("Question 2 of 3")).to_be_visible()
    assert [expert.question("depth")["answer"]["values"][1] for expert in experts] == [2, 3]
    assert not any(expert.token in request for request in sent for expert in experts)


def test_an_answer_to_a_redefined_question_is_given_again(open_page, look, analyst):
    model = analyst.model(FILE)
    expert, phone = analyst.invite(model), open_page(phone=True)
    expert.quantiles("depth", 1, 2, 4)
    ok(analyst.edit("PATCH", model, "/nodes/depth", description="At the weir"))
    phone.goto(expert.link)
    expect(phone.get_by_text("The definition of “depth” changed.")).to_be_visible()
    look(phone, "interview-stale")
    expect(phone.get_by_label("Median")).to_have_value("")
    give_quantiles(phone, "depth", "1", "2", "4")
    button(phone, "Save and continue").click()
    expect(phone.get_by_text("Question 2 of 3")).to_be_visible()
    button(phone, "I don't know").click()
    expect(phone.get_by_text("Question 3 of 3")).to_be_visible()
    phone.wait_for_load_state()
    phone.get_by_label("Why do you think so?").fill("Deep water runs fast.")
    phone.get_by_role("link", name="Rank correlation").click()
    expect(phone.get_by_role("heading", level=1)).to_contain_text("rank correlation")
    expect(phone.get_by_label("Why do you think so?")).to_have_value("Deep water runs fast.")
    phone.get_by_label("Your answer", exact=True).fill("0,4")
    expect(phone.get_by_role("slider")).to_have_value("0.4")
    look(phone, "interview-correlation")
    button(phone, "Save and continue").click()
    expect(phone.get_by_role("heading", name="Your answers")).to_be_visible()
    assert [question["state"] for question in expert.questions()] == [
        "answered",
        "skipped",
        "answered",
    ]


def test_a_revoked_link_says_what_to_do(open_page, look, analyst):
    model = analyst.model(FILE)
    expert, page = analyst.invite(model), open_page(analyst)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{analyst.site.url}{model}/experts")
    button(page, "Revoke: Expert A").click()
    expect(page.get_by_text("No link")).to_be_visible()
    phone = open_page(phone=True, refusals=True)
    phone.goto(expert.link)
    expect(phone.get_by_role("alert")).to_contain_text("ask the team for a new one")
    look(phone, "interview-revoked")


# The characters of an element as they stand on its one line, from left to right.
AS_SEEN = """element => {
  const seen = [], texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); )
    for (let i = 0; i < text.length; i++) {
      const range = new Range();
      range.setStart(text, i), range.setEnd(text, i + 1);
      if (text.data[i].trim()) seen.push([range.getBoundingClientRect().x, text.data[i]]);
    }
  return seen.sort((a, b) => a[0] - b[0]).map((each) => each[1]).join("");
}"""


def test_states_and_units_that_run_leftward_keep_their_order_in_an_answer(open_page, analyst):
    states, unit = ["עד 3 ימים", "רמה 2"], 'ק"ג'
    model = analyst.model({"nodes": [{"id": "a", "states": states}, {"id": "b", "unit": unit}]})
    expert, page = analyst.invite(model), open_page()
    ok(expert.put("a", method="probabilities", values=[0.4, 0.6]))
    expert.quantiles("b", 7, 8, 9)
    page.goto(expert.link)
    answers = page.locator(".overview p")
    expect(answers).to_have_count(2)
    first, second, leftward_unit = (each.replace(" ", "")[::-1] for each in (*states, unit))
    assert answers.first.evaluate(AS_SEEN) == f"{first}40%,{second}60%"
    assert answers.last.evaluate(AS_SEEN) == f"7·8·9{leftward_unit}"
