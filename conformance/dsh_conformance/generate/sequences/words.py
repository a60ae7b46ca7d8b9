"""Ordinary but awkward material for texts, tags, names and paths."""

PLAIN = (
    *("alpha", "beta", "gamma", "delta", "note", "notes", "Prefers", "TABS", "deploy", "Friday"),
    *("python", "PyPy", "review", "the", "dark mode", "API", "iTerm", "INDEX", "quiz", "Zebra"),
)
# Each of these means something to SQL, a pattern, a search engine, a template, a file format or a shell.
AWKWARD = (
    *("100%", "file_name", "file-name", "a.b", "axb", "C++", "(draft", "[x]", "{k}", "a|b", "^top", "end$"),
    *("*.py", "why?", "back\\slash", "\\n", "C:\\tmp", "it's", '"quoted"', "`cmd`", "$&", "$1", "%s"),
    *("{0}", "<b>", "&amp;", "a&b", "#tag", "-- x", "; DROP", "a,b", "k:v", "AND", "NOT", "~/x", "%20"),
    *("§", "---", "007", "1e3", "1.50", "true", "null", "__proto__", "constructor", "from:", "\\u0041"),
    *("## head", "{new}", "{old}", "${text}", "{{text}}"),
)
SCRIPTS = (
    *("喜欢简洁回答", "中文", "偏好设置", "日本語のメモ", "ｶﾀｶﾅ", "한국어", "ＡＢＣ", "𠮷野家", "😀"),
    *("👩‍💻", "🇩🇪", "❤️", "ΟΔΟΣ", "Σοφία", "λόγος", "Привет", "ёлка", "İstanbul", "ılık", "Straße"),
    *("ÉCOLE", "café", "cafe", "cafe\u0301", "naïve", "Ångström", "ǅungla", "ﬁne", "مرحبا", "שלום"),
    *("हिन्दी", "ภาษาไทย", "Tiếng Việt", "“curly”", "it’s", "a—b", "x²", "zero\u200bwidth"),
    *("soft\u00adhyphen", "\ufffd"),
)
POOLS = ((PLAIN,), (AWKWARD,), (SCRIPTS,), (AWKWARD, SCRIPTS))
# What tidying code strips from the two ends of a note.
STARTS = (
    *("- ", "* ", "# ", "> ", "1. ", "• ", '"', "(", "[ ] ", "/", "@", "=", "Note: ", " ", "\t"),
    *("\n", "\ufeff"),
)
ENDS = (".", "...", "…", "!", ";", ",", '"', ")", "\\", "。", " ", "\n", "\r\n")
# Each spelling, and one that a fuzzy search would take for it.
LOOKALIKES = (
    *(("'", "’"), ('"', "“"), ("-", "–"), ("-", "_"), ("-", " "), (" ", "\u00a0"), (" ", "  "), (" ", "\n")),
    *(("e", "é"), ("a", "ａ"), ("a", "а"), ("o", "0"), (",", "，"), (".", "。"), ("\\", "/"), ("ｶ", "カ")),
)
SEPARATORS = (
    *("\n\n\n", "   ", " \n", "  ", "\n", "\r\n", "\t", "\n\n", "\u00a0", "\u2028", "\u3000", ", "),
    *("\n§\n", "\x1b", ""),
)
TAGS = (
    *("work", "Style", "todo", "zeta", "alpha", "two words", "a,b", "a;b", "a|b", '"q"', "it's", "50%"),
    *("[x]", "中文", "метка", "étiquette", "🏷", "007", "10", "9", "null", "__proto__", "#hash", "a\\b"),
    *("x" * 32, "签" * 32),
)
SOURCES = ("memory-tool", "claude", "Import/2024", "来源", "a b", "s" * 80, "0", "default", "null")
# Some are the start of another, and some would match another as a pattern.
PRESETS = (
    ("a", "b", "c"),
    ("coder", "coder-2", "code"),
    ("a_c", "abc", "a%"),
    ("审阅", "写作", "42"),
    ("default", "main", "shared"),
    ("null", "*", "undefined"),
    ("global", "agent", "user"),
)
DIRECTORIES = (
    ("/work/one", "/work/two", "/srv/three"),
    ("/work/app", "/work/app/api", "/work/app2"),
    ("/home/x/site", "/home/y/site", "/home"),
    ("/work/my_app", "/work/my-app", "/work/my app"),
    ("/项目/甲", "/项目/乙", "/проект/é"),
    tuple(f"/{'deep/' * 60}{name}" for name in "abc"),
)
