"""An admin at the list of accounts."""

from playwright.sync_api import expect

from tests.browser.gestures import button


def test_a_reset_link_appears_beside_its_account_and_only_the_newest_works(open_page, look, site):
    admin = open_page(site.analyst(is_admin=True))
    email = max(site.analyst().email for _ in range(20))
    admin.goto(f"{site.url}/account")
    shown = admin.get_by_label("Send them this link to set a new password")
    button(admin, f"Reset the password of {email}").click()
    expect(shown).to_be_in_viewport()
    first = shown.input_value()
    button(admin, f"Reset the password of {email}").click()
    expect(shown).not_to_have_value(first)
    look(admin, "account-reset")

    page = open_page(refusals=True)
    page.goto(first)
    expect(page.get_by_role("alert")).to_contain_text("replaced by a newer one")
    page.goto(shown.input_value())
    page.get_by_label("Password").fill("a long password")
    look(page, "set-password")
    button(page, "Set the password").click()
    expect(button(page, "Sign out")).to_be_visible()


def test_disabling_an_owner_says_who_takes_over_and_they_can_manage_the_team(open_page, look, site):
    owner = site.analyst()
    model = owner.model({"nodes": []})
    heir, admin = owner.colleague(model, "editor"), open_page(site.analyst(is_admin=True))
    admin.goto(f"{site.url}/account")
    admin.on("dialog", lambda dialog: dialog.accept())
    button(admin.get_by_role("row", name=owner.email), "Disable").click()
    expect(admin.get_by_text(f"{heir.email} takes over 1 model.")).to_be_in_viewport()
    look(admin, "account-disabled")

    page = open_page(heir)
    page.goto(f"{site.url}{model}/team")
    expect(page.get_by_role("heading", name="Invite a member")).to_be_visible()
