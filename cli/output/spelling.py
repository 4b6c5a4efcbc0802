"""Settings as the command line spells them."""

from ...bayes_core.messages import Choice, Message, Note, Setting


def as_flag(setting: Setting) -> str:
    flag = "--" + setting.name.replace("_", "-")
    if setting.value is None or setting.value is True:
        return flag
    if isinstance(setting, Choice):
        return f"{flag} {setting.value}"
    return f"{flag} {setting.value!r}"


def in_flags(text: Note) -> str:
    return Message(text).spelled(as_flag)
