# In gdb 9 or later: `source extinfo.gdb`, and then `extinfo ADDRESS LENGTH`.
define extinfo
  eval "pipe x/%luxb %lu | extinfo parse --from hex", (unsigned long) ($arg1), (unsigned long) ($arg0)
end

document extinfo
Show the AICPU ext-info blob at an address.
Usage: extinfo ADDRESS LENGTH
Both are expressions, such as: extinfo head->extInfoAddr head->extInfoLength
end
