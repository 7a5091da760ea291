"""What an expert sees when a question comes back, or an answer leaves something open."""

from playwright.sync_api import expect

from tests.browser.gestures import button
from tests.elicitation.test_meaning import ALARM, COST, DIKE
from tests.servers import ok


def question_page(open_page, expert, *asked):
    page = open_page(phone=True, refusals=True)
    page.goto(expert.link)
    page.wait_for_url(lambda url: "#" not in url and not url.endswith(expert.base))
    page.goto(f"{expert.link.partition('#')[0]}/questions/{expert.question(*asked)['id']}")
    return page


def test_an_answer_that_has_turned_is_read_back_before_it_counts_again(open_page, look, analyst):
    expert = analyst.invite(analyst.model(DIKE))
    for parent, count in [("surge", 0.6), ("rain", 0.7), ("surge", 0.8)]:
        expert.arc("cost", parent, count, "exceedance")
    page = question_page(open_page, expert, "cost", "rain")
    expect(page.locator("main .warning")).to_contain_text("runs the other way")
    expect(page.locator("#preview")).to_contain_text("goes with lower")
    look(page, "drifted")
    button(page, "Confirm and continue").click()
    page.wait_for_url("**/end")
    assert expert.question("cost", "rain")["rank_correlation"] < -0.5


def test_reversed_states_show_the_old_question_and_an_empty_box(open_page, look, analyst):
    model = analyst.model(ALARM)
    expert = analyst.invite(model)
    ok(expert.put("alarm", method="probabilities", values=[0.5, 0.5]))
    expert.arc("alarm", "smoke", 0.7, "exceedance")
    ok(analyst.edit("PATCH", model, "/nodes/alarm", states=["yes", "no"]))
    ok(expert.put("alarm", method="probabilities", values=[0.5, 0.5]))
    page = question_page(open_page, expert, "alarm", "smoke")
    expect(page.get_by_role("heading", level=1)).to_contain_text("“alarm” “no”?")
    expect(page.locator("main .warning blockquote")).to_contain_text("“alarm” “yes”?")
    expect(page.get_by_label("Your answer", exact=True)).to_have_value("")
    look(page, "changed-question")


def test_a_deleted_earlier_parent_shows_the_old_question_and_an_empty_box(open_page, analyst):
    model = analyst.model(DIKE)
    expert = analyst.invite(model)
    expert.arc("cost", "surge", 0.6, "exceedance")
    expert.arc("cost", "rain", 0.7, "exceedance")
    ok(analyst.edit("DELETE", model, "/nodes/cost/parents/surge"))
    page = question_page(open_page, expert, "cost", "rain")
    expect(page.locator("main .warning blockquote")).to_contain_text("“surge” was above")
    expect(page.get_by_label("Your answer", exact=True)).to_have_value("")


def test_the_expert_is_asked_at_once_whether_it_can_be_negative(open_page, look, analyst):
    expert = analyst.invite(analyst.model(COST))
    page = question_page(open_page, expert, "cost")
    for label, value in {"Low (": "2", "High (": "40", "Median": "20"}.items():
        page.get_by_label(label).fill(value)
    button(page, "Save and continue").click()
    expect(page.get_by_role("alert")).to_contain_text("Can “cost” be below 0?")
    assert expert.question("cost")["state"] == "open"
    look(page, "open-range")
    with page.expect_navigation():
        button(page, "No, never below 0").click()
    assert expert.question("cost")["answer"]["can_pass"] == {"low": False}

    page = question_page(open_page, expert, "cost")
    expect(page.get_by_label("Can it be below 0?")).to_have_value("false")
    page.get_by_label("Low (").fill("-2")  # which says otherwise
    with page.expect_navigation():
        button(page, "Save and continue").click()
    answer = expert.question("cost")["answer"]
    assert (answer["values"][0], answer["can_pass"]) == (-2, None)


def test_i_dont_know_asks_before_it_withdraws_numbers_and_keeps_them_in_view(open_page, analyst):
    expert = analyst.invite(analyst.model(COST))
    expert.quantiles("rain", 11, 22, 33)
    page = question_page(open_page, expert, "rain")
    button(page, "I don't know").click()
    expect(page.get_by_role("alert")).to_contain_text("withdraws your numbers")
    assert expert.question("rain")["state"] == "answered"
    with page.expect_navigation():
        button(page, "Withdraw them").click()
    assert expert.question("rain")["state"] == "skipped"
    expect(question_page(open_page, expert, "rain").locator("main")).to_contain_text("11 · 22 · 33")


def test_a_count_from_paper_is_entered_as_the_pairs_that_paper_asked_for(open_page, look, analyst):
    model = analyst.model(ALARM)
    expert = analyst.invite(model)
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/questionnaire")
    printed = page.locator("main li b").last.inner_text()
    page.goto(f"{analyst.site.url}{model}/experts/{expert.id}/interview/start")
    page.get_by_role("link", name="Start the interview").click()
    page.get_by_label("Your answer", exact=True).fill("50%")
    button(page, "Save and continue").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(printed.partition("?")[0])
    page.get_by_label("Your answer", exact=True).fill("70")
    look(page, "from-paper")
    button(page, "Save and continue").click()
    page.wait_for_url("**/end")
    assert round(expert.question("alarm", "smoke")["rank_correlation"], 2) == 0.57


def test_a_seed_of_a_closed_round_is_shown_and_cannot_be_changed(open_page, look, analyst):
    model = analyst.model(COST)
    expert = analyst.invite(model)
    expert.quantiles("seed", 1, 2, 5)
    ok(analyst.api.post(f"{model}/rounds", json={}))
    page = question_page(open_page, expert, "seed")
    expect(page.locator("main")).to_contain_text("this answer is final")
    expect(page.get_by_role("textbox")).to_have_count(0)
    look(page, "final-seed")


def test_paper_in_a_later_round_has_no_final_seed_and_shows_what_was_said(open_page, look, analyst):
    model = analyst.model(COST)
    expert, other = (analyst.invite(model, name) for name in ("Zebedee", "Quirijn"))
    for node in ("seed", "rain", "cost"):
        expert.quantiles(node, 11, 22, 33)
        other.quantiles(node, 12, 24, 36, rationale="Quirijn saw it")
    ok(analyst.api.post(f"{model}/rounds", json={"reveals": "rationales"}))
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/questionnaire?expert={expert.id}")
    paper = page.locator("main")
    expect(paper).to_contain_text("Your earlier answer: 11 · 22 · 33")
    expect(paper).to_contain_text("[an expert] saw it")
    expect(paper).not_to_contain_text("“seed”")
    look(page, "paper-round-2")
    page.goto(f"{analyst.site.url}{model}/experts")
    expect(page.get_by_role("row", name="Zebedee")).to_contain_text("Not started")
