"""A file that takes the place of another must be open to the same people, and to no others."""

import errno
import os
import stat
from contextlib import suppress

_ACCESS_LIST = "system.posix_acl_access"
_CHECKSUMS = ("security.ima", "security.evm")  # the kernel's own, which are of the old content
_READ_AND_WRITE = stat.S_IROTH | stat.S_IWOTH
_UNCHANGED = -1


def copy_permissions(old_path: str, old: os.stat_result, new: int) -> None:
    """Give the open file `new` the owner, group, extended attributes and mode of the old one."""
    if os.name != "posix":
        return
    # Anyone may choose among their own groups, but only root may give a file away. One call would fail as a whole.
    with suppress(OSError):
        os.chown(new, _UNCHANGED, old.st_gid)
    with suppress(OSError):
        os.chown(new, old.st_uid, _UNCHANGED)
    _require_same_access(old, os.fstat(new))
    if hasattr(os, "listxattr"):
        _copy_attributes(old_path, new)
    os.chmod(new, stat.S_IMODE(old.st_mode))


def _require_same_access(old: os.stat_result, new: os.stat_result) -> None:
    of_owner, of_group, of_others = (old.st_mode >> shift & _READ_AND_WRITE for shift in (6, 3, 0))
    if new.st_gid != old.st_gid and of_group != of_others:
        raise _refusal("you are not in its group, so the group would lose its access")
    if new.st_uid != old.st_uid and of_owner != of_others and _is_outside_group(old.st_uid, old.st_gid):
        raise _refusal("its owner is not in its group, and would lose their access")


def _is_outside_group(user: int, group: int) -> bool:
    """False for root, who needs no group, and for a user that this machine does not know."""
    import pwd

    try:
        account = pwd.getpwuid(user)
    except KeyError:
        return False
    return user != 0 and group not in os.getgrouplist(account.pw_name, account.pw_gid)


def _refusal(reason: str) -> PermissionError:
    return PermissionError(errno.EPERM, f"the file was not replaced: {reason}. Write to a new file instead")


def _copy_attributes(old_path: str, new: int) -> None:
    names = [name for name in _attributes_of(old_path) if name not in _CHECKSUMS]
    if _ACCESS_LIST in _attributes_of(new):  # inherited from the folder
        os.removexattr(new, _ACCESS_LIST)
    # The access list comes last, because it may take away our right to set the others.
    for name in sorted(names, key=lambda name: name == _ACCESS_LIST):
        try:
            os.setxattr(new, name, os.getxattr(old_path, name))
        except OSError as error:
            if not name.startswith("security."):  # the system may insist on a label of its own choice
                raise _refusal(f"its attribute {name} cannot be kept ({error.strerror})") from None


def _attributes_of(file: str | int) -> list[str]:
    try:
        return os.listxattr(file)
    except OSError:  # this file system has none
        return []
