"""Five experts on phones, in Dutch, from their consent to a consensus in a signed report."""

import json
import re
from contextlib import ExitStack, closing

import numpy as np
import pytest
import segno
from playwright.sync_api import expect
from scipy import optimize, stats

from tests.briefing.files import png
from tests.browser.gestures import button, link
from tests.browser.witnesses import Relay, transcript, vocabulary, words

RISE, FAILURE = "Zeespiegelstijging in 2100", "Kering faalt"
STUDY = {
    "name": "Stormvloedkering",
    "cases": "sluitingen",
    "nodes": [
        {"id": "rise", "label": RISE, "unit": "m", "low": 0, "description": "Ten opzichte van 2000."},
        {"id": "failure", "label": FAILURE, "states": ["nee", "ja"], "parents": [{"id": "rise"}]},
    ],
}
DOSSIER = """# Metingen bij Vlissingen
| Jaar | Stijging (m) |
|---|--:|
| 1950 | −0,09 |
| 2020 | 0,06 |
"""
CONSENT = "Wij publiceren de uitkomsten in een **openbaar** rapport."
PRACTICE = {"Quantity": "Lengte van de Afsluitdijk", "Unit": "km", "True value": "32.5"}
NAMES = ["Anouk Visser", "Bram Jansen", "Carla Smit", "Daan Mulder", "Eva Bakker"]
REASONS = ["Antarctica smelt.", "Groenland slinkt.", "Bodemdaling.", "Satellieten.", "Uitstoot."]
ONE_IN = [1730, 2940, 6170, 8310, 4590]
LEVELS, AGREED, WHY = [0.05, 0.5, 0.95], [0.35, 0.8, 1.7], "IJskappen geven een lange staart."
ADDRESS = re.compile(r"https?://\S+")


class Phone:
    """An expert's phone, with a record of all that it showed and all that it was sent."""

    def __init__(self, open_page, relay):
        self.page = open_page(phone=True, refusals=True, proxy=relay.proxy, locale="en-GB")
        self.texts, self.replies = transcript(self.page), relay.replies

    def shows(self, text, where="main"):
        expect(self.page.locator(where)).to_contain_text(text)

    def tap(self, name):
        button(self.page, name).or_(link(self.page, name)).tap()

    def type(self, **boxes):
        for label, text in boxes.items():
            self.page.locator("#answer .field", has_text=re.compile(rf"^\s*{label}")).locator("input").fill(text)

    def answer_by(self, way):
        with self.page.expect_navigation():
            self.tap(way)

    def save(self, reason=None):
        if reason:
            self.page.get_by_label("Waarom denkt u dat?").fill(reason)
        self.tap("Opslaan en verder")

    def waits(self):
        self.shows("Uw antwoord is opgeslagen", "#room")

    def all_within_reach(self):
        """The expert's own pages, as the server would send them now."""
        base = self.page.url.partition("/room")[0]
        question = link(self.page, "Uw antwoord wijzigen").evaluate("link => link.href")
        fetch = "urls => Promise.all(urls.map(async (url) => (await fetch(url)).text()))"
        return self.page.evaluate(fetch, [f"{base}/room", f"{base}/start", f"{base}/end", question])


@pytest.fixture
def phones(site, open_page):
    with ExitStack() as stack:
        yield [Phone(open_page, stack.enter_context(closing(Relay(site)))) for _ in NAMES]


def test_a_workshop_in_dutch(site, analyst, open_page, phones, look):
    model = analyst.model(STUDY)
    desk, projector = open_page(analyst, refusals=True), open_page(analyst)
    projected = transcript(projector)

    brief(desk, f"{site.url}{model}/briefing", look)
    cards = invite(desk, f"{site.url}{model}", look)
    projector.goto(f"{desk.url}/projector")
    look(projector, "workshop-projector-welcome")
    come_in(phones, cards, look)

    def reveal(name):
        expect(projector.locator("#count")).to_have_text("Beantwoord: 5 van de 5")
        assert not any('id="unveiled"' in reply for each in phones for reply in each.replies)
        assert_nobody_heard_of_another(phones)
        button(desk, "Reveal the answers").click()
        for page in (projector, *(each.page for each in phones)):
            expect(page.locator("#unveiled")).to_contain_text("5 antwoorden")
        assert all(any('id="unveiled"' in reply for reply in each.replies) for each in phones)
        look(projector, f"workshop-{name}-projector")
        look(phones[0].page, f"workshop-{name}-phone")

    def ask(title):
        with desk.expect_navigation():
            button(desk, f"Ask: {title}").click()
        for phone in phones:
            expect(phone.page.locator("#answer")).to_be_visible()
            phone.replies.clear()

    button(desk, f"Ask: {RISE}").click()
    judge_the_rise(phones, projector, desk, look)
    reveal("rise")
    expect(projector.locator("path.one")).to_have_count(5)
    agree(desk, look)
    fitted = fitted_by_scipy()
    for page in (projector, *(each.page for each in phones)):
        said = page.locator("#unveiled li", has_text="Door de groep overeengekomen")
        assert numbers(said.inner_text()) == pytest.approx(fitted, abs=0.005)
    look(projector, "workshop-agreed-projector")
    look(phones[0].page, "workshop-agreed-phone")

    desk.goto(f"{site.url}{model}/room")
    ask(FAILURE)
    judge_the_failure(phones, look)
    reveal("failure")
    # The mixture of chances is their mean, and not the chance of the mean "1 in N".
    expect(projector.locator("#unveiled li")).to_contain_text(f"1 op {round(stats.hmean(ONE_IN), -2):.0f}")

    ask(f"{RISE} → {FAILURE}")
    judge_the_arc(phones, look)
    reveal("arc")

    button(desk, "Close the room").click()
    for phone in phones:
        phone.tap("Mijn antwoorden indienen")
        phone.shows("Dank u wel")
    look(phones[0].page, "workshop-end")
    assert_dutch(projected.union(*(each.texts for each in phones)))

    reviewer = analyst.colleague(model, "reviewer")
    report = sign(desk, open_page(reviewer), f"{site.url}{model}", look)
    print(report.locator("body").inner_text())
    consensus = report.locator("section", has=report.locator("#consensus")).inner_text()
    assert WHY in consensus


def brief(desk, address, look):
    desk.goto(address)
    desk.get_by_label("The experts' language").select_option("nl")
    with desk.expect_navigation():
        button(desk, "Save the language").click()
    desk.get_by_label("What experts agree to").fill(CONSENT)
    button(desk, "Save the consent text").click()
    expect(desk.get_by_text("As experts read it")).to_be_visible()
    desk.get_by_text("Add a practice question").click()
    for label, text in PRACTICE.items():
        desk.locator("#new-practice").get_by_label(label, exact=True).fill(text)
    button(desk, "Add the question").click()
    expect(desk.locator("#practice summary").first).to_contain_text("Afsluitdijk")
    with desk.expect_navigation():
        button(desk, "Write").click()
    desk.get_by_label("Text, in Markdown").fill(DOSSIER)
    picture = {"name": "Metingen.png", "mimeType": "image/png", "buffer": png(600, 200)}
    desk.locator("#attachment").set_input_files(picture)
    expect(desk.locator("#rendered img")).to_be_visible()
    look(desk, "workshop-dossier")
    button(desk, "Save").click()
    expect(desk.locator("#attachments")).to_be_visible()
    look(desk, "workshop-briefing")


def invite(desk, model, look):
    """Opens the room, and gives the address in each card's QR code."""
    desk.goto(f"{model}/experts")
    for choice in (f"One true value: {RISE}", f"Varies: {FAILURE}"):
        button(desk, choice).click()
        expect(button(desk, choice)).to_have_count(0)
    desk.get_by_label("Names, one a line").fill("\n".join(NAMES))
    button(desk, "Create links").click()
    expect(desk.locator("main")).to_contain_text(NAMES[-1])
    look(desk, "workshop-invited")
    desk.goto(f"{model}/room")
    button(desk, "Make cards").click()
    expect(desk.locator(".cards b")).to_have_text(NAMES)
    addresses = desk.locator(".cards code").all_text_contents()
    for address, drawn in zip(addresses, desk.locator(".cards .qrline:last-child").all(), strict=True):
        assert drawn.get_attribute("d") in segno.make_qr(address, error="m").svg_inline(light="#fff")
    look(desk, "workshop-cards")
    link(desk, "Back to the room").click()
    with desk.expect_navigation():
        button(desk, "Open the room").click()
    return addresses


def come_in(phones, cards, look):
    """Consent, the dossier and practice. The last expert may not be named."""
    first = phones[0]
    for phone, card in zip(phones, cards, strict=True):
        phone.page.goto(card)
    first.save()
    first.shows("Kies of rapporten uw naam mogen tonen.")
    look(first.page, "workshop-consent")
    for phone in phones:
        phone.shows("openbaar rapport")
        phone.page.get_by_label("een code" if phone is phones[-1] else "mogen mijn naam").tap()
        phone.save()
    for phone in phones:
        phone.shows("−0,09", "main table")
        picture = phone.page.locator("main img")
        assert picture.evaluate("img => img.decode().then(() => img.naturalWidth)") == 600
    look(first.page, "workshop-welcome")
    for phone in phones:
        phone.tap("Beginnen met oefenen")
    for phone in phones:
        phone.type(Laag="20", Hoog="30" if phone is first else "45", Mediaan="27,5")
        if phone is first:
            phone.shows("kans", "#preview")
            look(phone.page, "workshop-practice")
        phone.save()
    for phone in phones:
        phone.shows(f"32,5 km. Dat ligt {'boven' if phone is first else 'binnen'}", "#truth")
    look(first.page, "workshop-truth")
    for phone in phones:
        phone.tap("Verder")
    first.shows("0 van de 1", "#result")
    look(first.page, "workshop-practised")
    for phone in phones:
        phone.tap("Beginnen met de vragen")
    for phone in phones:
        phone.shows("U bent in de zaal.")
    look(first.page, "workshop-waiting")


def judge_the_rise(phones, projector, desk, look):
    """Each expert answers in a way of their own."""
    anouk, bram, carla, daan, eva = phones
    anouk.answer_by("Fiches in vakken")
    anouk.type(Laagste="0,2", Hoogste="1,6")
    expect(anouk.page.locator(".bin").first).to_be_visible()
    anouk.save()
    anouk.shows("geen fiches", "#answer [role=alert]")
    for bin, chips in {"0,4 tot 0,6": 2, "0,6 tot 0,8": 4, "0,8 tot 1": 3, "1,2 tot 1,4": 1}.items():
        for _ in range(chips):
            anouk.tap(f"Een fiche erbij: {bin} m")
    anouk.shows("10 fiches", "#preview")
    look(anouk.page, "workshop-roulette")
    anouk.save(REASONS[0])
    anouk.waits()
    look(anouk.page, "workshop-saved")
    before = anouk.all_within_reach()

    bram.answer_by("Bereik en beste schatting")
    bram.type(Laagste="0,413", Hoogste="1,371", Beste="2", Zekerheid="80")
    bram.save(REASONS[1])
    bram.shows("tussen", "#answer [role=alert]")
    look(bram.page, "workshop-four-points-refused")
    bram.type(Beste="0,737")
    bram.save()

    carla.answer_by("Kansen")
    carla.type(Laagste="0", Hoogste="2,5")
    carla.type(**{"Onder 0,5 m": "12,5", "Onder 1 m": "61,7", "Onder 2 m": "97"})
    carla.shows("kans", "#preview")
    look(carla.page, "workshop-chances")
    carla.save(REASONS[2])

    daan.type(Laag="0,529", Mediaan="0,529", Hoog="1,183")
    daan.shows("kans", "#preview")
    look(daan.page, "workshop-tie")
    daan.save(REASONS[3])

    eva.type(Laag="0,317", Mediaan="0,943", Hoog="2,119")
    eva.page.context.set_offline(True)
    eva.save(REASONS[4])
    eva.shows("geen verbinding", "#outbox")
    look(eva.page, "workshop-offline")
    expect(projector.locator("#count")).to_have_text("Beantwoord: 4 van de 5")
    expect(desk.locator("#now")).to_contain_text(f"Waiting for {NAMES[4]}.")
    look(projector, "workshop-count")
    look(desk, "workshop-desk")
    eva.page.context.set_offline(False)
    for phone in phones:
        phone.waits()
    eva.shows("0,943", "#room")
    assert anouk.all_within_reach() == before  # so nothing there rests on the others' answers


def judge_the_failure(phones, look):
    for phone, total in zip(phones, ONE_IN, strict=True):
        phone.type(Uw=f"1 op {total}")
        if phone is phones[0]:
            phone.shows("sluitingen", "#preview")
            look(phone.page, "workshop-rare")
        phone.save()


def judge_the_arc(phones, look):
    for phone, count in zip(phones, (91, 84, 77, 95, 68), strict=True):
        phone.type(Uw=str(count))
        if phone is phones[0]:
            phone.shows("verband", "#preview")
            look(phone.page, "workshop-arc")
        phone.save()


def agree(desk, look):
    link(desk, "Agree on a consensus").click()
    for place, value in enumerate(AGREED):
        desk.locator(f"#value{place}").fill(str(value).replace(".", ","))
    desk.locator("#choice-gamma").check()
    expect(desk.locator("#picture")).to_contain_text("Gamma.")
    desk.locator("#rationale").fill(WHY)
    look(desk, "workshop-fits")
    button(desk, "De consensus vastleggen").click()
    expect(desk.locator("#recorded")).to_contain_text(WHY)
    look(desk, "workshop-consensus")


def sign(desk, reviewer, model, look):
    """Gives the reviewer's window, on the report that they approved."""
    desk.goto(f"{model}/review")
    desk.get_by_label("Name").fill("Na de werksessie")
    expect(desk.get_by_label("Source")).to_have_value("pool") if desk.get_by_label("Source").count() else None
    button(desk, "Save").click()
    button(desk, "Request a review: version 1").click()
    expect(desk.locator("#version-1")).to_contain_text("It awaits")
    reviewer.goto(f"{model}/review")
    button(reviewer, "Approve").click()
    expect(reviewer.locator("#standing")).to_contain_text("as it was approved")
    look(reviewer, "workshop-approved")
    reviewer.goto(f"{model}@1/report?names=true")
    look(reviewer, "workshop-report")
    return reviewer


def fitted_by_scipy():
    """The quantiles of the gamma distribution that is nearest to what the group said."""

    def cdf(values, shape, scale):
        return stats.gamma.cdf(values, shape, scale=scale)

    (shape, scale), _ = optimize.curve_fit(cdf, AGREED, LEVELS, p0=[4, 0.2])
    return stats.gamma.ppf(LEVELS, shape, scale=scale)


def numbers(text):
    return [float(each.replace(",", ".")) for each in re.findall(r"\d+[.,]\d+", text)]


def assert_nobody_heard_of_another(phones):
    typed = [[], ["0,413", "0,737", "1,371"], ["61,7"], ["0,529", "1,183"], ["0,317", "2,119"]]
    for place, owner in enumerate(phones):
        secrets = [NAMES[place], REASONS[place], f"op {ONE_IN[place]}", *typed[place]]
        for phone in phones:
            heard = [each for each in secrets if any(each in reply for reply in phone.replies)]
            assert heard if phone is owner else not heard, heard


def assert_dutch(texts):
    """Each word is the Dutch catalogue's or the team's own, and no number has a decimal point."""
    labels = [each.get(key, "") for each in STUDY["nodes"] for key in ("label", "description")]
    own = [STUDY["name"], STUDY["cases"], *labels, "m", DOSSIER, CONSENT, *PRACTICE.values()]
    known = vocabulary("nl") | words(*own, *NAMES, *REASONS)
    assert [text for text in texts if words(text) - known or re.search(r"\d\.\d", text)] == []
