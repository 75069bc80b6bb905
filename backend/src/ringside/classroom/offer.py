"""The labs as a course offers them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import ChoiceParam, IntParam, Manifest, Preset
from ringside.catalogue.params import check_params
from ringside.config.course import Bound, Course, OwnPreset
from ringside.config.file import Where, dotted, read_config
from ringside.config.settings import Settings
from ringside.config.wording import unknown
from ringside.errors import Refusal, StartError, clip
from ringside.storage.callers import Caller

# A run holds its slot for a multiple of this, so in a class it decides how long the others wait.
DURATION = "duration_s"
# Visitors may ask for this many times the default, so that "Measure longer" has some room.
VISITOR_DURATION_FACTOR = 2


class OfferError(Exception):
    """The key at `where`, within the course, does not fit the labs."""

    def __init__(self, where: Where, message: str) -> None:
        super().__init__(message)
        self.where = ("course", *where)


@dataclass(frozen=True)
class Offers:
    """The labs as each kind of caller may run them."""

    whole: Catalogue
    course: Catalogue
    public: Catalogue

    def to(self, caller: Caller) -> Catalogue:
        """The course's choice of labs and its bounds are for everyone but their author."""
        if caller.role == "instructor":
            return self.whole
        return self.public if caller.capped else self.course


def offers(catalogue: Catalogue, settings: Settings) -> Offers:
    course = offered(catalogue, settings)
    if settings.class_mode != "open":
        return Offers(catalogue, course, course)
    return Offers(catalogue, course, Catalogue([_for_visitors(x, settings.course) for x in course]))


def _for_visitors(lab: Manifest, course: Course) -> Manifest:
    duration = lab.params.get(DURATION)
    if not isinstance(duration, IntParam) or _sets_longest(lab, course):
        return lab
    presets = (int(preset.params.get(DURATION, 0)) for preset in lab.presets)
    longest = min(duration.max, max([VISITOR_DURATION_FACTOR * duration.default, *presets]))
    capped = duration.model_copy(update={"max": longest})
    return lab.model_copy(update={"params": lab.params | {DURATION: capped}})


def _sets_longest(lab: Manifest, course: Course) -> bool:
    return course.bounds.get(lab.id, {}).get(DURATION, Bound()).max is not None


def offered(catalogue: Catalogue, settings: Settings) -> Catalogue:
    """The course's labs, with its presets and bounds. Raises StartError if they do not fit."""
    course = settings.course
    in_class = settings.class_mode != "open"
    try:
        _check_lab_names(course, [lab.id for lab in catalogue])
        # Labs that are left out too, so that a mistake shows before the week that needs the lab.
        labs = {lab.id: _offer(lab, course, in_class=in_class) for lab in catalogue}
    except OfferError as misfit:
        if settings.config is None:
            raise StartError(f"{dotted(misfit.where)}: {misfit}") from None
        raise read_config(settings.config).mistake(misfit.where, str(misfit)) from None
    return Catalogue([labs[name] for name in course.labs or labs])


def _check_lab_names(course: Course, known: list[str]) -> None:
    _check_list(("labs",), "lab", course.labs or [], known)
    mentions: list[tuple[Where, str]] = [
        *((("presets", name), name) for name in course.presets),
        *((("bounds", name), name) for name in course.bounds),
        *((("own_presets", n, "lab"), own.lab) for n, own in enumerate(course.own_presets)),
    ]
    for where, name in mentions:
        if name not in known:
            raise OfferError(where, unknown("lab", name, known))


def _check_list(where: Where, kind: str, names: Iterable[str], known: Collection[str]) -> None:
    seen = set()
    for name in names:
        if name not in known:
            raise OfferError(where, unknown(kind, name, known))
        if name in seen:
            raise OfferError(where, f'"{name}" appears twice. Remove one.')
        seen.add(name)


def _offer(lab: Manifest, course: Course, *, in_class: bool) -> Manifest:
    bounds = course.bounds.get(lab.id, {})
    params = dict(lab.params)
    for name, bound in bounds.items():
        where = ("bounds", lab.id, name)
        param = lab.params.get(name)
        if param is None:
            raise OfferError(where, unknown("parameter", name, lab.params))
        if isinstance(param, IntParam):
            params[name] = _narrow_number(where, param, bound)
        else:
            params[name] = _narrow_choice(where, param, bound)

    duration = params.get(DURATION)
    if in_class and isinstance(duration, IntParam) and not _sets_longest(lab, course):
        params[DURATION] = duration.model_copy(update={"max": duration.default})

    narrowed = lab.model_copy(update={"params": params})
    presets = list(_built_in_presets(narrowed, course))
    for n, own in enumerate(course.own_presets):
        if own.lab == lab.id:
            taken = {preset.id for preset in (*lab.presets, *presets)}
            presets.append(_own_preset(("own_presets", n), own, lab, narrowed, taken))
    return narrowed.model_copy(update={"presets": presets})


def _narrow_number(where: Where, param: IntParam, bound: Bound) -> IntParam:
    if bound.choices is not None:
        raise OfferError((*where, "choices"), "this parameter is a number. Give it min or max.")
    low = param.min if bound.min is None else bound.min
    high = param.max if bound.max is None else bound.max
    for key, value, least, most in (
        ("min", low, param.min, param.default),
        ("max", high, param.default, param.max),
    ):
        fix = f"Choose a number from {least} to {most}."
        if not param.accepts(value):
            allowed = f"the lab allows {param.min} to {param.max}, which a course cannot widen."
            raise OfferError((*where, key), f"{allowed} {fix}")
        if not least <= value <= most:
            raise OfferError((*where, key), f"this leaves out the default, {param.default}. {fix}")
    return param.model_copy(update={"min": low, "max": high})


def _narrow_choice(where: Where, param: ChoiceParam, bound: Bound) -> ChoiceParam:
    if bound.min is not None or bound.max is not None or bound.choices is None:
        fix = f'Give it a list alone, as in {{ choices = ["{param.default}"] }}.'
        raise OfferError(where, f"this parameter is a choice. {fix}")
    where = (*where, "choices")
    _check_list(where, "choice", bound.choices, [choice.value for choice in param.choices])
    if param.default not in bound.choices:
        raise OfferError(where, f'this leaves out the default. Add "{param.default}".')
    kept = [choice for choice in param.choices if choice.value in bound.choices]
    return param.model_copy(update={"choices": kept})


def _built_in_presets(lab: Manifest, course: Course) -> Iterator[Preset]:
    presets = {preset.id: preset for preset in lab.presets}
    chosen = course.presets.get(lab.id, list(presets))
    _check_list(("presets", lab.id), "preset", chosen, presets)
    duration = lab.params.get(DURATION)
    for preset in map(presets.__getitem__, chosen):
        values = dict(preset.params)
        if isinstance(duration, IntParam) and DURATION in values:
            values[DURATION] = min(int(values[DURATION]), duration.max)
        for name, value in values.items():
            if not lab.params[name].accepts(value):
                raise OfferError(
                    ("bounds", lab.id, name),
                    f'this leaves out the preset "{preset.id}", which sets {name} to {value}. '
                    f"Allow that value, or list {lab.id}'s other presets under [course.presets].",
                )
        yield preset.model_copy(update={"params": values})


def _own_preset(
    where: Where, own: OwnPreset, lab: Manifest, narrowed: Manifest, taken: set[str]
) -> Preset:
    if own.id in taken:
        raise OfferError(
            (*where, "id"), f'{lab.id} already has a preset "{own.id}". Rename this one.'
        )
    for name in own.params:
        if name not in lab.params:
            raise OfferError((*where, "params", name), unknown("parameter", name, lab.params))
    try:
        values = check_params(lab, own.params)
    except Refusal as refusal:
        raise OfferError((*where, "params", refusal.field or ""), refusal.message) from None
    for name in own.params:
        if not narrowed.params[name].accepts(values[name]):
            raise OfferError(
                (*where, "params", name),
                f"in this course it must be {narrowed.params[name].expectation}. Change it, or "
                f"allow {clip(str(values[name]))} for {name} under [course.bounds.{lab.id}].",
            )
    given = {name: values[name] for name in own.params}
    return Preset(id=own.id, title=own.title, description=own.description, params=given)
