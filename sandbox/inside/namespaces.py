"""The namespaces tier. A call sees a root that holds only the libraries, and writes to a tmpfs of fixed size."""

import os
import posix

from . import kernel, landlock
from .protocol import MAX_SCRATCH_ENTRIES, SHELF, SHELF_FD, WORK, WORK_FD, Confinement, ZygotePlan
from .view import DEVICES

_NEW_MOUNTS, _NEW_UTS, _NEW_IPC = 0x20000, 0x4000000, 0x8000000
_NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC = 1, 2, 4, 8
_REMOUNT, _BIND, _RECURSIVE, _SLAVE = 0x20, 0x1000, 0x4000, 0x80000
_WITH_LANDLOCK = landlock.ABI >= 2  # the first version would stop files from being moved between folders


def enter() -> None:
    """Moves the zygote into namespaces of its own.

    Only a child can enter a new pid namespace, so this forks and returns in the child. The parent waits for it.
    """
    user, group = os.geteuid(), os.getegid()
    kernel.call("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_PIDS | _NEW_NETWORK | _NEW_IPC | _NEW_UTS)
    for name, text in [("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")]:
        with open(f"/proc/self/{name}", "w", encoding="utf-8") as file:
            file.write(text)
    kernel.mount("", "/", flags=_RECURSIVE | _SLAVE)
    if child := os.fork():
        os.close(0)
        os.waitpid(child, 0)
        os._exit(0)
    kernel.die_with_parent()


def _make_read_only(target: str) -> None:
    # A user namespace may not clear the flags that a mount came with.
    kept = os.statvfs(target).f_flag & (_NO_SUID | _NO_DEVICES | _NO_EXEC)
    kernel.mount("", target, flags=_REMOUNT | _BIND | _READ_ONLY | kept)


def _bind_file(source: str, target: str) -> None:
    os.mknod(target)
    kernel.mount(source, target, flags=_BIND)


def _bind_read_only(source: str, target: str) -> None:
    if not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        (os.mkdir if os.path.isdir(source) else os.mknod)(target)
    kernel.mount(source, target, flags=_BIND | _RECURSIVE)
    _make_read_only(target)


class Jail:
    """The enclosure of the namespaces tier. The zygote builds the root once, and each child enters a copy of it."""

    def __init__(self, plan: ZygotePlan) -> None:
        self._root = root = plan["folder"] + "/root"
        os.mkdir(root)
        # Folders that only lead somewhere cannot be listed, and /tmp cannot be entered, as in the landlock tier.
        usual_mask = os.umask(0o666)
        kernel.mount("tmpfs", root, "tmpfs", _NO_SUID, "mode=111")
        covers = self._lay_out(plan["visible"], plan["hidden"])
        _bind_read_only(plan["folder"] + "/shelf", root + SHELF)
        for device in DEVICES:
            _bind_read_only(device, root + device)
        for link in filter(os.path.islink, ["/lib", "/lib64"]):
            os.symlink(os.readlink(link), root + link)
        os.mkdir(root + WORK)
        os.makedirs(root + "/tmp", mode=0, exist_ok=True)
        os.umask(usual_mask)
        for target in [*covers, root]:
            _make_read_only(target)
        self._rules = [landlock.rule(root, landlock.READ), landlock.rule(os.devnull, landlock.EDIT)]

    def _lay_out(self, visible: list[str], hidden: list[str]) -> list[str]:
        """Mounts what is visible and covers what is hidden, from the outside in. Returns the covers."""
        covers = []
        shown: dict[str, bool] = {}
        for path in sorted({*visible, *hidden}):
            parents = [other for other in shown if path.startswith(other + "/")]
            in_sight = bool(parents) and shown[parents[-1]]
            shown[path] = path in visible
            if shown[path] and not in_sight:
                _bind_read_only(path, self._root + path)
            elif in_sight and not shown[path]:
                kernel.mount("tmpfs", self._root + path, "tmpfs", _NO_SUID, "mode=111")
                covers.append(self._root + path)
        return covers

    def prepare(self) -> None:
        """Gives this child its own copy of the mounts, so that no other call sees its scratch."""
        kernel.call("unshare", _NEW_MOUNTS)
        if _WITH_LANDLOCK:
            landlock.begin(self._rules)

    def enter(self, confinement: Confinement) -> None:
        """Mounts the call's scratch and files, changes root, and gives up the privileges that this needed."""
        work = self._root + WORK
        names = [*confinement["staged"], *confinement["borrowed"]]
        options = f"mode=700,size={confinement['scratch_bytes']},nr_inodes={MAX_SCRATCH_ENTRIES + len(names) + 1}"
        kernel.mount("tmpfs", work, "tmpfs", _NO_SUID | _NO_DEVICES, options)
        posix.chdir(work)
        for folder in {name.rpartition("/")[0] for name in names} - {""}:
            os.makedirs(folder, exist_ok=True)
        for name, source in confinement["staged"].items():
            _bind_file(source, name)
        for name, source in confinement["borrowed"].items():
            _bind_file(source, name)
            _make_read_only(name)
        os.chroot(self._root)
        kernel.drop_privileges()
        if _WITH_LANDLOCK:
            landlock.enforce([landlock.rule(".", landlock.EDIT)])
        # These may lead out of the new root.
        for descriptor in (WORK_FD, SHELF_FD):
            os.dup2(0, descriptor)
