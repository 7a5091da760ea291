from pydantic import BaseModel, Field

from beliefvine.protocol.consent import Consent, ConsentState
from beliefvine.values import Line, Text, Value


class ConsentText(Value):
    text: Text | None = Field(description="In Markdown. Null or empty asks for no consent")


class Decision(Value):
    agrees: bool = Field(description="False declines, or withdraws an earlier consent")
    may_be_named: bool | None = Field(default=None, description="In reports. Needed to agree")
    fingerprint: Line = Field(description="Of the text that was read. If it has changed, 409")


class ConsentRequest(BaseModel):
    state: ConsentState = Field(
        description="Only `given` and `unasked` open the interview. `outdated` was given to "
        "another text"
    )
    text: str | None = Field(description="In Markdown. Null if no consent is asked")
    fingerprint: str = Field(description="Send it back with the decision")
    history: list[Consent] = Field(description="The expert's decisions, oldest first")
