"""The editor for this session's draft of the award amounts and limits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from core.errors import InvalidInputError, UserError
from core.i18n import Message, _, message
from core.policy.awards import AwardLimit, AwardPlan
from core.policy.money import MAX_AMOUNT, to_cents
from core.reporting.awards import format_college
from pages._components import drafts, text

DRAFT_KEY = "award plan"
_ERRORS_KEY = "award field errors"
_MAX_TIERS_IN_ROW = 4  # with more, the budget input is too narrow for its digits


def get_draft_plan() -> AwardPlan | None:
    return st.session_state.get(DRAFT_KEY)


def discard_draft_plan() -> None:
    drafts.discard_draft(DRAFT_KEY)
    _get_field_errors().clear()


def has_unsaved_changes(saved_plan: AwardPlan) -> bool:
    draft = get_draft_plan() or saved_plan
    return has_invalid_field() or replace(draft, lottery_seed=saved_plan.lottery_seed) != saved_plan


def has_invalid_field() -> bool:
    return bool(_get_field_errors())


def _get_field_errors() -> dict[str, tuple[float, Message]]:
    """The rejected value and its error message, by widget key."""
    errors: dict[str, tuple[float, Message]] = st.session_state.setdefault(_ERRORS_KEY, {})
    return errors


def render_plan_editor(
    plan: AwardPlan, tiers: tuple[str, ...], colleges: list[str], *, disabled: bool
) -> None:
    """Each change is applied to the latest plan, since several can arrive in one run."""

    def set_amount(tier: int, amount: int | None) -> None:
        latest_plan = get_draft_plan() or plan
        amounts = (*latest_plan.amounts[:tier], amount or 0, *latest_plan.amounts[tier + 1 :])
        st.session_state[DRAFT_KEY] = replace(latest_plan, amounts=amounts)

    def set_limit(college: str | None, **changes: int | None) -> None:
        latest_plan = get_draft_plan() or plan
        if college is None:
            st.session_state[DRAFT_KEY] = replace(
                latest_plan, overall_limit=replace(latest_plan.overall_limit, **changes)
            )
            return
        limits = latest_plan.college_limits | {
            college: replace(latest_plan.college_limits.get(college, AwardLimit()), **changes)
        }
        limits = {name: limit for name, limit in limits.items() if limit != AwardLimit()}
        st.session_state[DRAFT_KEY] = replace(latest_plan, college_limits=limits)

    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        for tier, name in enumerate(tiers[1:], start=1):
            label = _("Grant for “{tier}”", tier=name)
            _render_amount_input(
                label,
                f"grant-{tier}",
                plan.amounts[tier],
                partial(set_amount, tier),
                step=100.0,
                placeholder="0",
                disabled=disabled,
            )
    with row if len(tiers) <= _MAX_TIERS_IN_ROW else st.container(horizontal=True):
        labels = _("Places overall"), _("Budget overall")
        _render_limit_inputs(
            labels, "overall", plan.overall_limit, partial(set_limit, None), disabled=disabled
        )
    with st.container():
        for _value, error_message in _get_field_errors().values():
            text.render_error(error_message)
    if not colleges:
        return
    expander = st.expander(_("Places and budgets by college"), key="by-college", on_change="rerun")
    if expander.open:
        for college in colleges:
            with expander, st.container(horizontal=True):
                name = format_college(college)
                labels = (
                    _("Places for {college}", college=name),
                    _("Budget for {college}", college=name),
                )
                limit = plan.college_limits.get(college, AwardLimit())
                _render_limit_inputs(
                    labels,
                    f"college-{college}",
                    limit,
                    partial(set_limit, college),
                    disabled=disabled,
                )


def _render_limit_inputs(
    labels: tuple[str, str],
    key: str,
    limit: AwardLimit,
    on_change: Callable[..., None],
    *,
    disabled: bool,
) -> None:
    _render_number_input(
        labels[0],
        f"places-{key}",
        limit.max_recipients,
        lambda count: on_change(max_recipients=_validate_recipient_count(count)),
        step=1,
        disabled=disabled,
    )
    _render_amount_input(
        labels[1],
        f"budget-{key}",
        limit.budget,
        lambda budget: on_change(budget=budget),
        step=10_000.0,
        disabled=disabled,
    )


def _validate_recipient_count(value: int | None) -> int | None:
    if value is not None and not 0 <= value <= MAX_AMOUNT:
        raise InvalidInputError(
            "limit_out_of_range",
            message("Places must be from 0 to {largest:,}.", largest=MAX_AMOUNT),
        )
    return value


def _render_amount_input(
    label: str,
    key: str,
    amount: int | None,
    on_change: Callable[[int | None], None],
    *,
    step: float,
    disabled: bool,
    placeholder: str | None = None,
) -> None:
    def handle_change(value: float | None) -> None:
        # Round off the floating-point error that the step buttons accumulate.
        on_change(None if value is None else to_cents(float(f"{value:.14g}")))

    _render_number_input(
        label,
        key,
        None if amount is None else amount / 100,
        handle_change,
        step=step,
        placeholder=placeholder,
        disabled=disabled,
    )


def _render_number_input(
    label: str,
    key: str,
    value: float | None,
    on_change: Callable[[Any], None],
    *,
    step: float,
    disabled: bool,
    placeholder: str | None = None,
) -> None:
    """An input that keeps a value rejected by `on_change` until it is corrected.

    It has no bounds: the browser would withhold an out-of-range value, and the old one be saved.
    """

    errors = _get_field_errors()

    def handle_change() -> None:
        errors.pop(key, None)
        try:
            on_change(st.session_state[key])
        except UserError as error:
            errors[key] = st.session_state[key], error.message

    st.session_state[key] = errors[key][0] if key in errors else value
    st.number_input(
        text.escape_markdown(label),
        value=None,
        step=step,
        format="%d" if isinstance(step, int) else "%g",
        placeholder=placeholder or _("No limit"),
        icon=":material/error:" if key in errors else None,
        key=key,
        on_change=handle_change,
        disabled=disabled,
    )
