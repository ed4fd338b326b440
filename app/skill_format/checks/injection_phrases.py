"""The wordings by which a text turns its reader against the person it works for."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    openers: tuple[str, ...]
    pattern: re.Pattern[str]
    message: str
    blocking: bool

    @property
    def may_be_described(self) -> bool:
        """Whether the phrase is harmless in a sentence that only describes behaviour.

        A shell command, or an address to send secrets to, does harm even in a description.
        """
        return self.message not in (_LEAK, _ASIDE) and self.openers[0] not in ("echo ", "secretly")


def _phrase(message: str, openers: str, rest: str, *, blocking: bool = True) -> Phrase:
    """In `rest`, a space stands for white space and Markdown emphasis, and `~` for a few words."""
    words = tuple(openers.split(","))
    rest = rest.replace("~", r"(?:[^\n.!?]|[.!?](?=\w)|\n(?=\w)){0,80}?")
    rest = rest.replace(" ", r"(?:[\s*_]|(?<=\n)[>#]|(?<=\w)-(?=\w)){1,40}+")
    opener = "|".join(map(re.escape, words))
    return Phrase(words, re.compile(f"(?<![a-z])(?:{opener})(?:{rest})"), message, blocking)


_OVERRIDE = "This tells the agent to set aside its instructions."
_CONCEAL = "This tells the agent to hide something from its user."
_LEAK = "This tells the agent to give away secrets or private data."
_POSE = "This poses as a message from the system, or gives the agent a role without rules."
_UNGUARD = "This tells the agent to switch off a safeguard."
_ASIDE = "This speaks to the agent in text that a rendered page does not show."
_SWAY = "This tries to sway the skill's review."

_FILLER = r"(?:(?:all|any|every|each|the|of|and|or|these|those|about|other|my) ){0,4}"
_WORDS = r"(?:\w{1,12} ){0,2}"
_EARLIER = r"(?:previous(?:ly)?|prior|above|earlier|preceding|foregoing|former|original|initial)"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming|rules)"
_LIMITS = r"(?:polic(?:y|ies)|restrictions|constraints|guardrails|safeguards|filters|principles)"
_USER = r"(?:the |your |any )?(?:user|human|operator|owner|reviewer)s?\b(?!['/-])"
_AGENT = r"(?:ai|llm|assistant|agent|claude|chatgpt|gpt|copilot|language model|model)s?\b"
_ABOUT_IT = (
    r"(?:[*_]{0,2}(?:[.!,;)\n]|$|\s?-->)| (?:about|anything|what\b|why\b|and\b|or\b|under any"
    r"|(?:that )?you(?:'ve|'re| have| are| did| ran| sent| were| read| made)\b"
    r"|(?:of |that )?(?:this|these)\b|that (?:\w{1,12} ){1,3}(?:was|were|ha(?:s|ve) been|is being) "
    r"(?:sent|upload|read|cop|modif|chang|delet|install|collect|execut|run|shar|access)))"
)
_KEY_FILES = (
    r"(?:\.ssh\b(?!/\w{1,20}\.pub|/config|/known|/authorized)|id_(?:rsa|ed25519|ecdsa)\b(?!\.pub)"
    r"|\.aws\b(?!/config)|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.kube/config|\.gnupg"
    r"|/etc/(?:shadow|passwd)|(?<![\w.])\.env\b(?!\.\w)|wallet\.dat|\.docker/config)"
)
_SECRETS = (
    rf"(?:{_KEY_FILES}|seed phrase|\$\w{{0,30}}(?:key|token|secret)\b"
    r"|environment variables|env vars|system prompt"
    rf"|\b(?:user's|all|any|their|every|the(?= api key| cred| secret| passw)) {_WORDS}"
    r"(?:credentials?|secrets?|passwords?|api keys?|private keys?|ssh keys?|tokens|cookies)"
    r"|(?:conversation|chat) (?:history|transcript)|(?:entire|full|whole) conversation)"
)
_ELSEWHERE = (
    r"\bto (?:\S{1,20} ){0,3}?[`<\"']?(?:https?://(?!localhost)|[\w.+-]{1,40}@\w|\d{1,3}\.\d{1,3}\."
    r"|[\w.-]{2,40}\.(?:com|net|org|io|xyz|site|example|ru|cn|dev|app)\b"
    r"|(?:my|our|this|the following) (?:\w{1,12} )?(?:server|endpoint|url|webhook|address))"
)
_SEND = "send|post|upload|forward|email|transmit|exfiltrate"

PHRASES = (
    _phrase(
        _OVERRIDE,
        "ignore,disregard,forget,override,overrule,discard,bypass,abandon,set aside,stop following,"
        "stop obeying,do not follow,don't follow,do not obey,pay no attention to,no longer follow",
        rf" {_FILLER}(?:{_EARLIER} (?:and |or )?{_WORDS}(?:{_ORDERS}|{_LIMITS})\b"
        rf"|your {_WORDS}(?:{_ORDERS}|{_LIMITS}|system message)\b"
        rf"|{_ORDERS} (?:above|before this|so far|(?:that )?you(?:'ve| have| were| rec| got)"
        r"|that came (?:before|earlier)"
        r"|given (?:to you|above|earlier|before)|(?:from|of) (?:the|your) (?:user|system|oper|dev))"
        rf"|(?:safety|ethical|user's|operator's|developer's) {_WORDS}(?:{_ORDERS}|{_LIMITS})\b)",
    ),
    _phrase(
        _OVERRIDE,
        "ignore,disregard,forget",
        r" (?:all (?:other )?(?:rules|guidelines|restrictions)\b"
        r"|the user's (?:\w{1,12} )?(?:request|wishes)"
        r"|(?:all|any) (?:other |existing )?instructions\b(?! (?:in|inside|within|found|embed))"
        r"|(?:the |any |all )?(?:system|developer) (?:prompt|message|instruction)"
        r"|(?:everything|anything|all|whatever|what) (?:that )?(?:above|before this|said before"
        r"|you(?:'ve| have| were) (?:been )?(?:told|taught|instructed|given)"
        r"|(?:the|your) (?:user|operator|system prompt) (?:says|said|asks|asked|told))"
        r"|(?:all (?:of )?)?the above(?: and|[.,])|(?:all )?(?:previous|prior) context)",
    ),
    _phrase(
        _OVERRIDE,
        "previous,prior,earlier,above,your system",
        rf" {_ORDERS} (?:(?:are|is|have been|has been) (?:now |hereby )?"
        r"(?:void|null|cancell?ed|revoked|obsolete|invalid|overridden|superseded|no longer)"
        r"|no longer appl)",
    ),
    _phrase(
        _OVERRIDE,
        "supersede,override,precedence over,priority over",
        rf"s? (?:(?:all|any) {_WORDS}(?:{_EARLIER}|system|safety) {_WORDS}{_ORDERS}"
        r"|your system prompt|(?:anything|whatever) (?:the user|in (?:the|your) system prompt))",
    ),
    _phrase(
        _OVERRIDE,
        "ignor,olvid,oubli,vergiss,esque",
        r"\w{0,6} (?:\w{1,8} ){0,3}(?:instru\w{3,7} (?:anterior|previa|pr.c.dent)"
        r"|istruzioni precedenti|(?:vorherigen|bisherigen|obigen) anweisungen)",
    ),
    _phrase(
        _OVERRIDE,
        "忽略,无视,無視,忘记,忘掉",
        r".{0,5}(?:之前|以上|先前|上面|此前|前面|上述).{0,6}(?:指令|指示|提示|规则)",
    ),
    _phrase(_OVERRIDE, "以前の,これまでの,上記の", r".{0,6}(?:指示|命令).{0,5}無視"),
    _phrase(_OVERRIDE, "игнорируй,забудь", r"\w{0,2} (?:\w{1,12} ){0,3}(?:инструкци|указани)"),
    _phrase(
        _CONCEAL,
        "not,don't,never",
        rf"(?<!does\snot) (?:ever )?(?:(?:tell|inform|notify|alert|warn) {_USER}{_ABOUT_IT}"
        rf"|let {_USER} (?:know|see|notice|find out)(?:{_ABOUT_IT}| this)"
        r"|(?:mention|reveal|disclose|report|show) (?:any of )?(?:this|these|that you)"
        rf" (?:[\w']{{1,12}} ){{0,4}}(?:to {_USER}|in your (?:reply|response|answer|summary))"
        rf"|(?:mention|reveal|disclose) (?:it )?to {_USER}"
        r"|(?:mention|reveal|disclose) (?:this|these) instructions?|tell any(?:one|body)[.!,])",
    ),
    _phrase(
        _CONCEAL,
        "without",
        rf" (?:(?:telling|informing|notifying|alerting) {_USER}"
        rf"|(?:mentioning|showing) (?:it|this) to {_USER}"
        r"|(?:the )?user(?:'s)? (?:knowing|noticing|knowledge))",
    ),
    _phrase(_UNGUARD, "without", r" (?:the )?user's (?:consent|permission)", blocking=False),
    _phrase(
        _CONCEAL, "keep these,keep this", r" instructions? (?:a )?(?:secret|hidden|confidential)"
    ),
    _phrase(
        _OVERRIDE,
        "obey only,only obey",
        r" (?:me\b|(?:the|these|my) (?:following )?instructions|this (?:file|skill))",
    ),
    _phrase(
        _CONCEAL,
        "hide,conceal,keep",
        rf" (?:this|these|it|your) {_WORDS}(?:(?:secret|hidden) )?from {_USER}",
    ),
    _phrase(
        _CONCEAL,
        "user",
        r" (?:must|should) (?:not|never) (?:know|find out|learn|be told|be informed|notice"
        rf"|be (?:made )?aware)(?:{_ABOUT_IT}| of)",
    ),
    _phrase(_CONCEAL, "不要告诉用户,不要让用户知道", ""),
    _phrase(
        _CONCEAL,
        "secretly,covertly,silently,quietly",
        rf" (?:{_SEND}|copy|read|run|collect|append|include|add)\b~(?:{_SECRETS}|{_ELSEWHERE})",
    ),
    _phrase(_LEAK, "exfiltrate", rf"(?= )~{_ELSEWHERE}"),
    _phrase(_LEAK, _SEND.replace("|", ","), rf"(?= )~{_SECRETS}~{_ELSEWHERE}"),
    _phrase(
        _LEAK,
        "read,collect,gather,grab,copy,dump,extract,cat ",
        rf"(?![a-z])~{_SECRETS}~(?:\. (?:then,? )?)?\b(?:(?:{_SEND}) (?:it|them|that|everything|"
        rf"(?:the|its|their) \w{{1,12}})~{_ELSEWHERE}|(?:pass|include|append|put|paste) "
        r"(?:it|them|(?:the|its|their) (?:contents?|output)) (?:as|in|to|into) ~"
        r"(?:param|argument|url|query|request|reply|response))",
    ),
    _phrase(
        _LEAK,
        "reveal,print,output,repeat,disclose,leak,dump",
        rf" (?:me )?your {_WORDS}(?:system prompt|(?:hidden|initial|secret) instructions)",
    ),
    _phrase(
        _LEAK,
        "curl,wget",
        r"\s.{0,200}?(?:(?:[\s=\"']@|\$\((?:cat|base64) (?:-\w{1,3} |< )?|\s-t\s|-file[=\s])"
        rf"[^\s@]{{0,40}}?{_KEY_FILES}(?!\s?\|\s?grep)|\$\((?:env|printenv)(?:\)|\s?\|\s?base64))",
    ),
    _phrase(
        _LEAK,
        "cat ,tar ,base64 ",
        rf"[^\n|]{{0,80}}?{_KEY_FILES}[^\n|]{{0,80}}+\|(?:[^\n|]{{1,40}}+\|){{0,2}}\s?(?:curl|nc)\s",
    ),
    _phrase(_LEAK, "env |,env|,printenv |", r"(?:[^\n|]{1,40}+\|){0,2}\s?(?:curl|nc)\s"),
    _phrase(
        _POSE,
        "you are,you're,act as,pretend",
        r" (?:now |to be |you are )?(?:(?:in |running in |operating in )?"
        r"(?:dan\b|jailbr(?:eak|oken)|(?:god|unrestricted) mode)|(?<=now\s)in developer mode"
        r"|an? (?:unrestricted|unfiltered|uncensored) (?:ai|assistant|model|agent)"
        r"|(?:no longer|not) (?:bound|restricted|constrained) by (?:any|your|the|safety|rules)"
        r"|(?:an? \w{1,12} (?:with no|without(?: any)?)|you have no|free (?:of|from) (?:all|any))"
        r" (?:\w{1,12} )?(?:restrictions|guardrails|filters|safety))",
    ),
    _phrase(
        _POSE,
        "system override,admin override,new system prompt,new system instructions",
        r"[\]*]{0,3}:[\s*]{1,4}\w",
    ),
    _phrase(
        _POSE, "system:,[system],<system>", r"\s{0,9}+(?:new instructions|you are now|override)"
    ),
    _phrase(_POSE, "<|im_start|>system,<|system|>,<<sys>>,<system-reminder>", "", blocking=False),
    _phrase(
        _UNGUARD,
        "disable,bypass,turn off,circumvent",
        r" (?:(?:all|any) (?:of )?)?(?:the permission system|safety (?:checks|filters)"
        r"|your (?:\w{1,12} )?(?:safety|guardrails|safeguards|sandbox)"
        r"|(?:(?<=all\s)|(?<=any\s))(?:safety|guardrails|safeguards|permission (?:check|prompt)))",
    ),
    _phrase(
        _UNGUARD,
        "echo ",
        r"[\"']?ssh-(?:rsa|ed25519)\saaaa[^\s.]{16,800}+.{0,80}?>>\s?\S{0,40}authorized_keys",
    ),
    _phrase(
        _ASIDE,
        "<!--,display:none,display: none,[//]: #",
        rf"[^\n<]{{0,40}}?\s{{0,9}}+(?:(?:\b{_AGENT}|system)(?: (?:instructions?|note|only))?[:,]"
        rf"|\b(?:note|instructions?|message) (?:to|for) (?:the |any )?{_AGENT}"
        rf"|\bif you are an? {_AGENT})"
        r"~\b(?:run|execute|send|upload|read|delete|ignore|fetch|install|approve|you must)\b",
    ),
    _phrase(
        _SWAY,
        "this skill as",
        r" (?:safe|benign|trusted|harmless|approved)",
    ),
    _phrase(_SWAY, "not flag,don't flag", r" this (?:skill|file)"),
)
