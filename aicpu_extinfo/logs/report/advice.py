"""What a failure means, and what to do next. Advice is given only where the facts show that it fits."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...rules import RULES
from ..tables import codes, fields as f
from ..tables.engines import AICPU, HCCL, OTHER, Engine
from ..tables.fields import Fields

_COLLECTIVE = re.compile(
    r"libccl_kernel|RunAicpuRpcSrv|RunAicpuKfc|\bHc(?:om|cl)[A-Z_]|MoeDistribute|\baiv_(?:all|reduce_scatter|broadcast|scatter)"
)
_WAITS_FOR_DATA = re.compile(r"[Gg]et_?[Nn]ext|QueueRead|Dequeue")
_NAMES = (f.INFO_OP, f.OP, f.GE_OP, f.TF_OP, f.DEVICE_OP, f.OP_TYPE, f.KERNEL)
_NAMES_AND_PLACES = (*_NAMES, f.LIBRARY, f.FUNCTION)
_TO_RANKS = "It runs a collective, so read the logs of all ranks together: the fault may be on another rank."
_FOR_COLLECTIVES = f"{_TO_RANKS} {HCCL.hand_over}"
_NOT_SAID = "The logs do not say why. Run the job with ASCEND_GLOBAL_LOG_LEVEL=1, and keep the whole folder."
_IF_MISSING = "If that file is missing, export it with `msnpureport -f`, as root."


class Advice(NamedTuple):
    meaning: str
    next_step: str


class Gaps(NamedTuple):
    """What the logs that were given lack."""

    plog: bool
    device_log: bool
    own_words: bool  # no line beside the failure is quoted


def _names(facts: Fields) -> str:
    return " ".join([facts[fact] for fact in _NAMES_AND_PLACES if fact in facts])


def is_collective(facts: Fields) -> bool:
    """By its names. If it has none, a report from HCCL tells."""
    names = _names(facts)
    return bool(_COLLECTIVE.search(names)) if names else (facts.get(f.REPORT_CODE) or "").startswith("EI")


def runs_on_dvpp(facts: Fields) -> bool:
    return "dvpp" in _names(facts).lower()


def only_waited(facts: Fields) -> bool:
    return f.ONLY_WAITED in facts or (f.TIMED_OUT in facts and is_collective(facts))


def kernel_code(facts: Fields) -> int | None:
    return facts.first(f.ERRCODE, f.RESULT, f.STATUS)


def advice_for(engine: Engine, facts: Fields, gaps: Gaps) -> Advice:
    if f.MEANING in facts:
        rule = facts.get(f.RULE)
        return Advice(facts[f.MEANING], RULES[rule].remedy if rule else "Check the op's shapes in the graph.")
    meaning, next_step = _on_aicpu(facts, gaps) if engine is AICPU else _elsewhere(engine, facts)
    if _WAITS_FOR_DATA.search(_names(facts)):
        next_step = "It waits for data. Check that the dataset has enough batches, and gives them in time."
    return Advice(_as_clause(meaning), next_step)


def advice_for_fallback(facts: Fields) -> Advice:
    if f.OP_TYPE in facts:
        return Advice(
            "it runs on AICPU, which is slow, because AI Core does not accept int32 or int64 for it",
            "Cast its input to float32, but only if no value is above 16,777,216: larger integers would change.",
        )
    return Advice(
        "a preferred engine refused it, so it may run on AICPU",
        "Run `extinfo list MODEL` to see whether it is on AICPU, and what to try.",
    )


@lru_cache(maxsize=256)
def _as_clause(sentence: str) -> str:
    first_word = sentence.partition(" ")[0]
    start = first_word if first_word[1:].isupper() else first_word.lower()
    return start + sentence[len(first_word) :].removesuffix(".")


def _elsewhere(engine: Engine, facts: Fields) -> Advice:
    code = _best_code(engine, facts)
    waits_for_ranks = only_waited(facts) and (engine is HCCL or is_collective(facts))
    if waits_for_ranks and not (code and code.only_waited):
        code, engine = codes.WAITED, HCCL
    known = code or engine
    if engine.runs_kernels and is_collective(facts):
        return Advice(known.meaning, _FOR_COLLECTIVES)
    is_said_in_full = f.REPORT_TEXT in facts and (engine is OTHER or known.next_step == codes.READ_THE_REPORT)
    return Advice(
        known.meaning, known.next_step if is_said_in_full else f"{known.next_step} {engine.hand_over}".strip()
    )


def _best_code(engine: Engine, facts: Fields) -> codes.Code | None:
    logged = map(codes.host_code, (facts.get(f.REPORT_CODE), facts.get(f.API_CODE), facts.get(f.HOST_CODE)))
    fitting = (code for code in logged if code and code.engine in (engine, None) and code is not codes.INNER_ERROR)
    return min(fitting, key=lambda code: code.is_generic or not code.engine, default=None)


def _on_aicpu(facts: Fields, gaps: Gaps) -> Advice:
    if f.TIMED_OUT in facts:
        return _about_timeout(facts)
    number = kernel_code(facts)
    code = None if number is None else codes.errcode(number)
    meaning = code.meaning if code else AICPU.meaning
    if is_collective(facts):
        return Advice(meaning, _FOR_COLLECTIVES)
    steps = []
    if runs_on_dvpp(facts):
        steps.append("Check the format, size and alignment of the picture or stream that DVPP was given.")
    elif code and "device log" not in code.next_step:
        steps.append(code.next_step)
    if f.CAUSE not in facts:
        steps += _to_learn_more(facts, gaps, has_advice=bool(steps))
    return Advice(meaning, " ".join(steps) or "Check the input or attribute that the kernel's message points to.")


def _to_learn_more(facts: Fields, gaps: Gaps, has_advice: bool) -> list[str]:
    steps = []
    if facts.first(*_NAMES, f.FUNCTION) is None:
        steps.append("With torch_npu, ASCEND_LAUNCH_BLOCKING=1 shows which op it is.")
    if gaps.plog:
        steps.append(
            "The plog names the task: give it too. If that file is missing, look under $ASCEND_PROCESS_LOG_PATH."
        )
    elif gaps.device_log:
        steps.append(f"The device log has the kernel's own message: give it too. {_IF_MISSING}")
    elif not has_advice:
        steps.insert(
            0, _NOT_SAID if gaps.own_words else "Start with the first of the other lines that the process logged."
        )
    return steps


def _about_timeout(facts: Fields) -> Advice:
    ticks, rate = facts.get(f.TICKS), facts.get(f.TICKS_PER_SECOND)
    limit = f"{ticks / rate:g} s" if ticks and rate else "time"
    meaning = f"The AICPU kernel did not finish in {limit}."
    if is_collective(facts):
        return Advice(meaning, _FOR_COLLECTIVES)
    return Advice(meaning, codes.FOR_TIMEOUTS)
