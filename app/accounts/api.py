from uuid import UUID

from fastapi import APIRouter, Request

from app.accounts import service
from app.accounts.schemas import (
    Account,
    Credential,
    IssuedInvitation,
    IssuedToken,
    NewInvitation,
    NewToken,
    PasswordChange,
)
from app.web.callers import User, client_address
from app.web.context import PublicAddress, ThisServer, Transaction

router = APIRouter(prefix="/account", tags=["Account"])


@router.get("")
def read_account(user: User) -> Account:
    return Account.model_validate(user)


@router.put("/password", status_code=204)
def change_password(
    request: Request, server: ThisServer, session: Transaction, user: User, change: PasswordChange
) -> None:
    """Ends every sign-in. API tokens stay valid."""
    service.change_password(
        server.database, session, user=user, change=change, address=client_address(request)
    )


@router.get("/credentials")
def list_credentials(session: Transaction, user: User) -> list[Credential]:
    """Your sign-ins, API tokens and open invitations."""
    return [
        Credential.model_validate(each) for each in service.list_credentials(session, user=user)
    ]


@router.delete("/credentials/{credential_id}", status_code=204)
def revoke_credential(session: Transaction, user: User, credential_id: UUID) -> None:
    service.revoke(session, user=user, credential_id=credential_id)


@router.post("/tokens", status_code=201)
def create_api_token(session: Transaction, user: User, token: NewToken) -> IssuedToken:
    return service.new_api_token(session, user=user, name=token.name)


@router.post("/invitations", status_code=201)
def invite_a_user(
    session: Transaction, user: User, address: PublicAddress, invitation: NewInvitation
) -> IssuedInvitation:
    """For admins. Beliefvine sends no mail: pass the link on yourself."""
    return service.invite(session, user=user, email=invitation.email, address=address)
