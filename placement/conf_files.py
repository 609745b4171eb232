"""oslo.config's reading of files, changed so that any UTF-8 file loads and no error quotes a password.

oslo.config has no option for either, so these classes override some of its private methods. They affect only this
service's own configuration, and tests/deployment fails if the library changes under them.
"""

import argparse
import re
from pathlib import Path
from typing import Any

from oslo_config import cfg, iniparser

from placement.objects.errors import BadSetup

_INDENTED_SECRET = re.compile(r"[ \t].*(://.*@|(password|secret)\w*\s*=)")


class _File(cfg.ConfigParser):
    def parse(self) -> None:  # type: ignore[override]
        try:
            with open(self.filename, encoding="utf-8-sig") as file:
                lines = file.readlines()
            for number, line in enumerate(lines, 1):
                # An indented line continues the value above it, so a complaint about that value would quote it.
                if _INDENTED_SECRET.match(line):
                    raise iniparser.ParseError("Unexpected indentation", number, line)
            iniparser.BaseParser.parse(self, lines)
        except iniparser.ParseError as error:  # its own text quotes the line
            raise BadSetup(f"{self.filename}:{error.lineno} cannot be read: {error.msg}.") from None
        except UnicodeDecodeError as error:
            raise BadSetup(f"{self.filename} must be saved as UTF-8: {error}") from None
        except IsADirectoryError:
            raise BadSetup(f"{self.filename} is a folder, not a configuration file.") from None


class _ReadFile(argparse.Action):
    def __call__(self, _parser: Any, namespace: Any, path: Any, _flag: Any = None) -> None:
        namespace.config_file = [*(namespace.config_file or ()), path]
        _File._parse_file(path, namespace)


class _ReadFolder(argparse.Action):
    def __call__(self, _parser: Any, namespace: Any, path: Any, _flag: Any = None) -> None:
        folder = Path(path).expanduser()
        if not folder.is_dir():
            raise cfg.ConfigDirNotFoundError(path)
        namespace.config_dir = path
        namespace._config_dirs.append(path)
        for file in sorted(folder.glob("[!.]*.conf")):
            _File._parse_file(str(file), namespace)


class Configuration(cfg.ConfigOpts):
    """Only files that arguments name are read in this way, so the default ones must be given as arguments too."""

    @staticmethod
    def _make_config_options(default_config_files: list[str], default_config_dirs: list[str]) -> list[cfg.Opt]:
        options: list[Any] = cfg.ConfigOpts._make_config_options(default_config_files, default_config_dirs)
        file, folder = options
        file.ConfigFileAction, folder.ConfigDirAction = _ReadFile, _ReadFolder
        file.help = "A file to read in place of /etc/placement/placement.conf. Of several, the last one wins."
        return options

    def _do_get(self, name: str, group: Any = None, namespace: Any = None) -> Any:
        """oslo.config takes what follows a $ for an option's name and quotes it, even from a password."""
        try:
            return super()._do_get(name, group, namespace)
        except (cfg.NoSuchOptError, cfg.NoSuchGroupError, cfg.TemplateSubstitutionError):
            self._get_opt_info(name, group)  # raises if it is `name` itself that is unknown
            section = getattr(group, "name", group) or "DEFAULT"
            raise cfg.ConfigFileValueError(f"[{section}] {name} has a $ that names no option. Write $ as $$.") from None
