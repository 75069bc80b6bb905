"""The labs as a course offers them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import ChoiceParam, IntParam, Manifest, Preset
from ringside.catalogue.params import check_params
from ringside.config.course import Bound, Course, OwnPreset
from ringside.config.file import Where
from ringside.config.mistakes import Mistake, Mistakes
from ringside.config.wording import unknown
from ringside.errors import Refusal, clip
from ringside.storage.callers import Caller

# A run holds its slot for a multiple of this, so in a class it decides how long the others wait.
DURATION = "duration_s"
# Visitors may ask for this many times the default, so that "Measure longer" has some room.
VISITOR_DURATION_FACTOR = 2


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


def offers(catalogue: Catalogue, course: Course, mistakes: Mistakes, *, in_class: bool) -> Offers:
    """With the course's defaults, presets and bounds. Whatever does not fit goes in `mistakes`."""
    _check_lab_names(course, [lab.id for lab in catalogue], mistakes)
    whole = Catalogue([_with_defaults(lab, course, mistakes) for lab in catalogue])
    # Labs that are left out too, so that a mistake shows before the week that needs the lab.
    labs = {lab.id: _offer(lab, course, mistakes, in_class=in_class) for lab in whole}
    chosen = Catalogue([labs[name] for name in course.labs or labs if name in labs])
    public = chosen if in_class else Catalogue([_for_visitors(lab, course) for lab in chosen])
    return Offers(whole, chosen, public)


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


def _check_lab_names(course: Course, known: list[str], mistakes: Mistakes) -> None:
    mistakes += _list_mistakes(("course", "labs"), "lab", course.labs or [], known)
    mentions: list[tuple[Where, str]] = [
        *((("presets", name), name) for name in course.presets),
        *((("bounds", name), name) for name in course.bounds),
        *((("own_presets", n, "lab"), own.lab) for n, own in enumerate(course.own_presets)),
    ]
    for where, name in mentions:
        if name not in known:
            mistakes.append(Mistake(("course", *where), unknown("lab", name, known)))


def _list_mistakes(
    where: Where, kind: str, names: Iterable[str], known: Collection[str]
) -> list[Mistake]:
    seen, found = set(), []
    for name in names:
        if name not in known:
            found.append(Mistake(where, unknown(kind, name, known)))
        elif name in seen:
            found.append(Mistake(where, f'"{name}" appears twice. Remove one.'))
        seen.add(name)
    return found


def _with_defaults(lab: Manifest, course: Course, mistakes: Mistakes) -> Manifest:
    for name, bound in course.bounds.get(lab.id, {}).items():
        if bound.default is None or name not in lab.params:
            continue
        param = lab.params[name].model_copy(update={"default": bound.default})
        changed = lab.model_copy(update={"params": lab.params | {name: param}})
        try:
            check_params(lab, {name: bound.default})
            for preset in lab.presets:
                if preset.id in course.presets.get(lab.id, [preset.id]):
                    check_params(changed, preset.params)
            lab = changed
        except Refusal as refusal:
            mistakes.append(Mistake(("course", "bounds", lab.id, name, "default"), refusal.message))
    return lab


def _offer(lab: Manifest, course: Course, mistakes: Mistakes, *, in_class: bool) -> Manifest:
    params = dict(lab.params)
    for name, bound in course.bounds.get(lab.id, {}).items():
        where, param = ("course", "bounds", lab.id, name), lab.params.get(name)
        with mistakes.noted():
            if param is None:
                raise Mistake(where, unknown("parameter", name, lab.params))
            if isinstance(param, IntParam):
                params[name] = _narrow_number(where, param, bound)
            elif bound.model_fields_set != {"default"}:
                params[name] = _narrow_choice(where, param, bound)

    duration = params.get(DURATION)
    if in_class and isinstance(duration, IntParam) and not _sets_longest(lab, course):
        params[DURATION] = duration.model_copy(update={"max": duration.default})

    narrowed = lab.model_copy(update={"params": params})
    presets = _built_in_presets(narrowed, course, mistakes)
    for n, own in enumerate(course.own_presets):
        if own.lab == lab.id:
            taken = {preset.id for preset in (*lab.presets, *presets)}
            with mistakes.noted():
                presets.append(_own_preset(("course", "own_presets", n), own, lab, narrowed, taken))
    return narrowed.model_copy(update={"presets": presets})


def _narrow_number(where: Where, param: IntParam, bound: Bound) -> IntParam:
    if bound.choices is not None:
        raise Mistake((*where, "choices"), "this parameter is a number. Give it min or max.")
    low = param.min if bound.min is None else bound.min
    high = param.max if bound.max is None else bound.max
    for key, value, least, most in (
        ("min", low, param.min, param.default),
        ("max", high, param.default, param.max),
    ):
        fix = f"Choose a number from {least} to {most}."
        if not param.accepts(value):
            allowed = f"the lab allows {param.min} to {param.max}, which a course cannot widen."
            raise Mistake((*where, key), f"{allowed} {fix}")
        if not least <= value <= most:
            raise Mistake(
                (*where, key),
                f"this leaves out the default, {param.default}. {fix} Or set default.",
            )
    return param.model_copy(update={"min": low, "max": high})


def _narrow_choice(where: Where, param: ChoiceParam, bound: Bound) -> ChoiceParam:
    if bound.min is not None or bound.max is not None or bound.choices is None:
        fix = f'Give it a list alone, as in {{ choices = ["{param.default}"] }}.'
        raise Mistake(where, f"this parameter is a choice. {fix}")
    where = (*where, "choices")
    for mistake in _list_mistakes(where, "choice", bound.choices, [x.value for x in param.choices]):
        raise mistake
    if param.default not in bound.choices:
        raise Mistake(where, f'this leaves out the default. Add "{param.default}", or set default.')
    kept = [choice for choice in param.choices if choice.value in bound.choices]
    return param.model_copy(update={"choices": kept})


def _built_in_presets(lab: Manifest, course: Course, mistakes: Mistakes) -> list[Preset]:
    presets, kept = {preset.id: preset for preset in lab.presets}, []
    chosen = course.presets.get(lab.id, list(presets))
    mistakes += _list_mistakes(("course", "presets", lab.id), "preset", chosen, presets)
    duration = lab.params.get(DURATION)
    for preset in filter(None, map(presets.get, chosen)):
        values = dict(preset.params)
        if isinstance(duration, IntParam) and DURATION in values:
            values[DURATION] = min(int(values[DURATION]), duration.max)
        for name, value in values.items():
            if not lab.params[name].accepts(value):
                message = (
                    f'this leaves out the preset "{preset.id}", which sets {name} to {value}. '
                    f"Allow that value, or list {lab.id}'s other presets under [course.presets]."
                )
                mistakes.append(Mistake(("course", "bounds", lab.id, name), message))
        kept.append(preset.model_copy(update={"params": values}))
    return kept


def _own_preset(
    where: Where, own: OwnPreset, lab: Manifest, narrowed: Manifest, taken: set[str]
) -> Preset:
    if own.id in taken:
        raise Mistake((*where, "id"), f'{lab.id} already has a preset "{own.id}". Rename this one.')
    for name in own.params:
        if name not in lab.params:
            raise Mistake((*where, "params", name), unknown("parameter", name, lab.params))
    try:
        values = check_params(lab, own.params)
    except Refusal as refusal:
        raise Mistake((*where, "params", refusal.field or ""), refusal.message) from None
    for name in own.params:
        if not narrowed.params[name].accepts(values[name]):
            raise Mistake(
                (*where, "params", name),
                f"in this course it must be {narrowed.params[name].expectation}. Change it, or "
                f"allow {clip(str(values[name]))} for {name} under [course.bounds.{lab.id}].",
            )
    given = {name: values[name] for name in own.params}
    return Preset(id=own.id, title=own.title, description=own.description, params=given)
