from datetime import datetime

from pydantic import BaseModel, Field

from beliefvine.model.dossiers import Dossier
from beliefvine_server.edits import Edit


class DossierEdit(Edit):
    dossier: Dossier


class AttachmentView(BaseModel):
    id: str = Field(description="The first half of its SHA-256 digest, and its type")
    name: str
    size: int = Field(description="In bytes")
    at: datetime
    markdown: str = Field(description="Put this in a dossier to show the file, or link to it")
    is_used: bool = Field(description="Whether a dossier refers to it, as the model stands")
