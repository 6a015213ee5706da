"""A tuning spec, seen beside the models that it is for."""

from collections.abc import Iterator, Sequence

import attrs

from .encodings.verdict import Violation
from .inputs import Input, Subject
from .solver.problem import Kind


def is_spec(loaded: Input) -> bool:
    return any(subject.entry and subject.entry.matcher for subject in loaded.subjects)


def is_model(loaded: Input) -> bool:
    """Whether, beside a spec, it is only there for the spec to be held against: a dump, or a bare program."""
    if loaded.document is None or is_spec(loaded):
        return False
    subjects = loaded.subjects
    return any(s.op and s.op.dispatched for s in subjects) or not any(s.configured for s in subjects)


def beside(loaded: Input, others: Sequence[Input]) -> Input:
    """A spec with each config on every op of the others that it configures, and its idle matchers marked."""
    if loaded.document is None or not is_spec(loaded):
        return loaded
    from .formats.mlir.spec import audit, dispatched_op

    models = [other for other in others if other.document and not is_spec(other)]
    audits = {
        found.entry: found for found in audit(loaded.document, [m.document for m in models if m.document])
    }
    targets = {subject.target for model in models for subject in model.subjects if subject.target}
    shared_target = targets.pop() if len(targets) == 1 else None

    def applied(subject: Subject) -> Iterator[Subject]:
        found = audits.get(subject.entry) if subject.entry else None
        subject = attrs.evolve(subject, target=subject.target or shared_target)
        if found and found.rule:
            warning = Violation(rule=found.rule, kind=Kind.ADVICE, message=str(found.message))
            yield attrs.evolve(subject, warnings=(warning,))
        elif found and found.applies_to and subject.config:
            # The real ops may have an epilogue, or a size that the matcher leaves open.
            uses = dict.fromkeys(
                (dispatched_op(use), use.target or subject.target) for use in found.applies_to
            )
            yield from (attrs.evolve(subject, op=op, target=target, unsupported=None) for op, target in uses)
        else:
            yield subject

    return attrs.evolve(
        loaded, subjects=tuple(each for subject in loaded.subjects for each in applied(subject))
    )


def as_spec_sees(subject: Subject) -> Subject:
    """IREE folds loops of size 1 before it reads a spec, so a spec's config is for the folded op."""
    from .formats.mlir.spec import dispatched_op

    if subject.op is None:
        return subject
    return attrs.evolve(subject, op=dispatched_op(subject.entry or subject.op), config=None, entry=None)
