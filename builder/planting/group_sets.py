"""Which cases share a document, when a spec asks several questions on each."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from msgspec import Struct

from builder import shapes
from builder.spec.resolved import Group, Spec
from builder.support.errors import UserError, log

SUGGESTED = 20  # questions a document


class Slot(Struct, frozen=True):
    """One question's place. Slots are numbered sample by sample, over all documents of a length."""

    number: int
    group: Group
    sample: int
    depth: float | None
    variants: tuple[str, ...]  # one; or the wordings of a user's needle, which is planted once


class GroupSet(Struct, frozen=True, dict=True):
    """Groups whose cases share documents: a shape's one group, or those of a user's needles."""

    numbers: tuple[int, ...]  # of the groups in the spec
    groups: tuple[Group, ...]
    per_document: int

    @property
    def lead(self) -> Group:
        """The first group. The others have its shape, haystack, lengths, depths and samples."""
        return self.groups[0]

    @property
    def n_documents(self) -> int:
        """How many documents of each length the samples fill. The last may have slots to spare."""
        return self.documents_of(self.lead.samples - 1).stop

    def documents_of(self, sample: int) -> range:
        n_slots = len(self._members) * len(self.lead.depths)
        first_slot, last_slot = sample * n_slots, (sample + 1) * n_slots - 1
        return range(first_slot // self.per_document, last_slot // self.per_document + 1)

    def slots(self, document: int) -> Iterator[Slot]:
        depths = self.lead.depths
        for number in range(document * self.per_document, (document + 1) * self.per_document):
            turn, member = divmod(number, len(self._members))
            sample, step = divmod(turn, len(depths))
            group, variants = self._members[member]
            # Each member starts from another depth, so that a document's needles are spread out.
            yield Slot(number, group, sample, depths[(step + member) % len(depths)], variants)

    @cached_property
    def _members(self) -> list[tuple[Group, tuple[str, ...]]]:
        """What takes the slots in turn: each of a user's needles, or each variant of a shape."""
        if self.lead.needle:
            return [(group, group.variants) for group in self.groups]
        return [(self.lead, (variant,)) for variant in self.lead.variants]


def group_sets(spec: Spec) -> list[GroupSet]:
    """Every group is in one. Where nothing is shared, each is alone and `per_document` is 1."""
    together: dict[Hashable, list[int]] = {}
    for number, group in enumerate(spec.groups):
        may_join_others = group.needle and spec.per_document > 1
        together.setdefault(_layout(group) if may_join_others else number, []).append(number)
    found = []
    for numbers in together.values():
        groups = tuple(spec.groups[number] for number in numbers)
        # A user's needle is the same in every sample, so a document can hold it only once.
        most = len(groups) if groups[0].needle else spec.per_document
        found.append(GroupSet(tuple(numbers), groups, min(spec.per_document, most)))
    return found


def could_share(spec: Spec) -> bool:
    """Whether documents are not shared, and could each take the suggested number of questions."""
    if spec.per_document > 1 or spec.questions or _obstacle(spec):
        return False
    shared = group_sets(spec.model_copy(update={"per_document": SUGGESTED}))
    return all(group_set.per_document == SUGGESTED for group_set in shared)


def check_sharing(spec: Spec) -> None:
    """Refuses what cannot share a document, and says where one holds fewer than was asked."""
    if spec.per_document == 1:
        return
    if obstacle := _obstacle(spec):
        able = shapes.those_that(lambda each: each.shares_documents and not each.takes_own_needle)
        is_own = any(group.shape_hash and not group.shape.shares_documents for group in spec.groups)
        raise UserError(
            f"--per-document does not work with {obstacle}. Drop it, or use the task grid with "
            f"--shape {able}, or needles of your own."
            + (" Your shape can opt in with shares_documents=True." if is_own else "")
        )
    for group_set in () if spec.questions else group_sets(spec):
        _refuse_repeated_needles(group_set)
        if group_set.per_document < spec.per_document:
            log.warning(
                f"Each of your needles stands once in a document, so a document holds "
                f"{group_set.per_document} and not {spec.per_document}. Add needles to share more."
            )


def _layout(group: Group) -> Hashable:
    shape = group.shape_name, group.shape_hash, group.difficulty
    return shape, group.haystack, tuple(group.lengths), tuple(group.depths), group.samples


def _obstacle(spec: Spec) -> str | None:
    if spec.collections:
        return "collections, where a retriever reads the documents"
    for group in spec.groups:
        if group.documents:
            return f"the whole documents of {spec.name}"
        if not group.shape.shares_documents:
            return f"the shape {group.shape_name}"
    return None


def _refuse_repeated_needles(group_set: GroupSet) -> None:
    first_to_say: dict[str, int] = {}
    needles = [group.needle for group in group_set.groups if group.needle]
    for number, needle in enumerate(needles):
        for words in (needle.text, *needle.questions.values()):
            first = first_to_say.setdefault(words.casefold(), number)
            if first != number:
                raise UserError(
                    f"The needles {needles[first].name} and {needle.name} both say {words[:60]!r}, "
                    "so they cannot share a document. Reword one, or drop --per-document."
                )
