"""Links that the server shows once, for those who send them and those who open them."""

from playwright.sync_api import expect

from tests.browser.gestures import button, link

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed"]


def test_new_links_outlive_back_while_they_work_and_copy_together(open_page, look, analyst):
    model = analyst.model("alertness")
    page = open_page(analyst, permissions=["clipboard-read", "clipboard-write"])
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{analyst.site.url}{model}/experts")
    page.get_by_label("Names, one a line").fill("\n".join(NAMES))
    button(page, "Create links").click()
    links = {name: page.get_by_label(f"Send this link to {name}").input_value() for name in NAMES}
    link(page, "Ann").click()
    page.wait_for_url("**/experts/*")
    page.go_back()
    button(page, "Copy all, with names").click()
    expect(button(page, "Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert dict(line.split("\t") for line in copied.splitlines()) == links
    look(page, "links")

    shown = page.get_by_label("Send this link to")
    button(page, "Revoke: Bo").click()
    expect(shown).to_have_count(4)
    button(page, "New link for Cy").click()
    expect(page.get_by_label("Send this link to Cy")).not_to_have_value(links["Cy"])
    expect(shown).to_have_count(4)
    button(page, "Hide for good").click()
    assert links["Ann"] not in page.evaluate("JSON.stringify(sessionStorage)")


def test_an_invitation_outlives_a_reload_at_both_ends_and_a_token_does_not(open_page, site):
    admin = open_page(site.analyst(is_admin=True))
    admin.goto(f"{site.url}/account")
    admin.get_by_label("Their email").fill("reload@example.org")
    button(admin, "Create an invitation").click()
    invitation = admin.get_by_label("Send them this link").input_value()
    admin.get_by_label("What it is for").fill("Scripts")
    button(admin, "Create a token").click()
    token = admin.get_by_label("Your new token").input_value()
    assert token not in admin.evaluate("JSON.stringify(sessionStorage)")
    admin.reload()
    expect(admin.get_by_label("Send this link to reload@example.org")).to_have_value(invitation)

    page = open_page()
    page.goto(invitation)
    expect(page.get_by_label("Password")).to_be_visible()
    page.reload()
    assert "#" not in page.url
    page.get_by_label("Password").fill("a long password")
    button(page, "Create the account").click()
    expect(button(page, "Sign out")).to_be_visible()


def test_an_experts_link_that_failed_to_open_does_so_after_a_reload(open_page, analyst):
    phone = open_page(phone=True, refusals=True)
    phone.route("**/open", lambda route: route.abort(), times=1)
    phone.goto(analyst.invite(analyst.model("alertness")).link)
    expect(phone.get_by_role("alert")).to_contain_text("did not reply")
    phone.reload()
    phone.wait_for_url("**/start")
