# In gdb 9 or later: `source extinfo.gdb`, and then `extinfo ADDRESS LENGTH`.
define extinfo
  if $argc == 2
    if (long) ($arg1) > 0
      # gdb reads the count of `x` as decimal, but the address in the radix that is set. So the address needs its 0x.
      eval "pipe x/%luxb 0x%lx | extinfo parse --from hex", (unsigned long) ($arg1), (unsigned long) ($arg0)
    else
      echo The LENGTH must be 1 or more.\n
    end
  else
    echo Usage: extinfo ADDRESS LENGTH\n
    echo A space ends an argument, so write args+133, and not args + 133.\n
  end
end

document extinfo
Show the AICPU ext-info blob at an address.
Usage: extinfo ADDRESS LENGTH
Both are expressions, such as: extinfo head->extInfoAddr head->extInfoLength
end
