"""The dossiers of a report, which holds its pictures so that it needs nothing else."""

from base64 import b64encode

from beliefvine.model.attachments import media_type
from beliefvine_server.access import Access
from beliefvine_server.briefing.dossiers import attachments_of, dossiers_of
from beliefvine_server.briefing.past import PastDossiers
from beliefvine_server.store.attachments import attachment_records


class Appendix:
    """For one rendering. A picture is shown once, and is after that a link to the list of files."""

    def __init__(self, access: Access) -> None:
        self.dossiers, self.past = dossiers_of(access.model), PastDossiers(access)
        used = attachments_of(self.dossiers)
        held = attachment_records(access.session, access.record) if used else ()
        self.files = {each.id: each for each in held if each.id in used}
        self.absent = sorted(used - self.files.keys())
        self._unshown = dict(self.files)

    def locate(self, id: str) -> str | None:
        return f"#file-{id}" if id in self.files else None

    def embed(self, id: str) -> str | None:
        if not (file := self._unshown.pop(id, None)):
            return None
        return f"data:{media_type(id)};base64,{b64encode(file.content).decode()}"
