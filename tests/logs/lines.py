"""Lines as CANN writes them."""

FAILED = "Aicpu kernel execute failed, device_id=0, stream_id=7, "
STEPS = "".join(f"step {step} loss 0.{step}\n" for step in range(2000))
NOTHING_FOUND = "recognised no failure of CANN"


def host(text, pid=7, day="2026-01-01", time="10:00:00", level="ERROR"):
    return f"[{level}] RUNTIME({pid},app):{day}-{time}.000.001 [a.cc:1]{pid} Report:{text}"


def device(text, thread=5, module="CCECPU"):
    return f"[ERROR] {module}(900,aicpu_scheduler):1970-01-01-00:00:01.000.001 [k.cc:1][Run][tid:{thread}] {text}"


def in_letters(number):
    """Lines that differ only in their digits count as one kind, so many kinds need letters."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))
