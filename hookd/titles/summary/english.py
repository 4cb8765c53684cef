"""The English that titles need. Words are in lower case, without apostrophes."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


# At the start of a clause these may also be its subject: "build fails", "search is slow".
NOUN_VERBS = vocabulary("""
    alert archive audit backup benchmark block build bundle cache call cap change check cleanup
    clone comment commit compile copy count cover deploy design diff display document download draft
    drop dump edit estimate export fetch filter flag format group import index install label limit
    link lint list load lock log map mark merge mock model monitor order outline package patch pin
    plan plot port post print process profile pull push query rebase record redirect release render
    report request reset restart restore retry return review route run scan schedule score search
    seed set setup sign sort split start store stream stub style support switch sync tag test
    throttle time toggle trace track train trigger type update upgrade upload watch
""")
VERBS = NOUN_VERBS | vocabulary("""
    adapt add address adjust align allow amend analyse analyze annotate append apply assess attach
    automate avoid backfill backport bisect break bring bump calculate cancel center centre
    cherry-pick choose clarify clean clear close collapse collect combine compare complete compress
    compute configure confirm connect consolidate convert correct create cut debounce debug decode
    decouple decrease decrypt dedupe deduplicate define delete deprecate describe destroy detect
    determine diagnose disable double-check downgrade draw eliminate embed enable encode encrypt
    enforce ensure evaluate examine exclude execute expand explain explore expose extend extract
    figure fill find finish fix flatten follow generate get give grep handle harden hide highlight
    hook identify ignore implement improve include increase inject inline insert inspect instrument
    integrate introduce investigate keep kill launch locate look lower make match measure migrate
    move open paginate parse persist pick polish populate prepare prevent proofread propose protect
    provision prune publish put raise read recommend recover redesign redo reduce refactor refresh
    reject remove rename repair replace reproduce research resize resolve revert revoke rewrite rip
    roll rollback rotate save scaffold scale scrape secure send separate ship shorten show shrink
    skip solve speed spin squash stash stop strip submit suggest swap take teach tell tidy tighten
    transform translate triage trim troubleshoot tune turn tweak undo uninstall use validate verify
    walk wire work wrap write
""")
# These usually prepare for the task: "open the file and fix the parser".
PREPARING_VERBS = vocabulary("""
    avoid clone connect follow get ignore keep look open pull read return run show skip start stop
    take tell use work
""")
PARTICLES = vocabulary("up out down off back")
IDIOMS = {
    ("figure", "out"): "Investigating",
    ("find", "out"): "Investigating",
    ("work", "out"): "Investigating",
    ("look", "into"): "Investigating",
    ("dig", "into"): "Investigating",
    ("track", "down"): "Investigating",
    ("look", "at"): "Reviewing",
    ("look", "over"): "Reviewing",
    ("look", "through"): "Reviewing",
    ("go", "over"): "Reviewing",
    ("go", "through"): "Reviewing",
    ("take", "look"): "Reviewing",
    ("have", "look"): "Reviewing",
    ("look", "for"): "Finding",
    ("get", "rid"): "Removing",
    ("make", "sure"): "Checking",
    ("walk", "through"): "Explaining",
    ("tell", "about"): "Explaining",
    ("sort", "out"): "Fixing",
    ("work", "on"): "Working on",
}
# A verb that needs no object to be a task, and the object that it implies.
IMPLIED_OBJECTS = _table("""
    Committing:changes Pushing:changes Deploying:changes Rebasing:branch Linting:code
    Refactoring:code Reviewing:changes
""")
# A neutral third word: "Fixing login issue".
NEUTRAL_NOUNS = _table("""
    Fixing:issue Debugging:issue Investigating:issue Refactoring:code Upgrading:version
    Bumping:version Downgrading:version Optimizing:performance Optimising:performance
    Implementing:feature Planning:work Configuring:settings Installing:package Uninstalling:package
    Adding:support Explaining:concept
""")
VERB_NOUNS = _table("""
    migrate:migration refactor:refactor upgrade:upgrade rewrite:rewrite remove:removal fix:fix
    implement:implementation integrate:integration deploy:deployment redesign:redesign move:move
""")
_IRREGULAR_GERUNDS = _table("""
    setup:Setting_up cleanup:Cleaning_up backup:Backing_up rollback:Rolling_back tell:Explaining
    teach:Explaining understand:Explaining know:Explaining give:Providing see:Checking
    commit:Committing debug:Debugging format:Formatting embed:Embedding submit:Submitting
    reset:Resetting rerun:Rerunning re-run:Rerunning unwrap:Unwrapping unpin:Unpinning
""")

# What is wrong, as a word that goes before its subject or after it.
FAULT_ADJECTIVES = vocabulary("""
    blank blurry broken corrupted duplicated empty failing flaky frozen laggy misaligned missing
    slow sluggish stale stuck unresponsive wrong incorrect
""")
FAULT_NOUNS = _table("""
    crashes:crash crashing:crash crashed:crash fails:failure failed:failure fail:failure hangs:hang
    hanging:hang freezes:freeze freezing:freeze leaks:leak leaking:leak panics:panic
    segfaults:segfault flickers:flicker overflows:overflow deadlocks:deadlock restarting:restarts
    overlaps:overlap disconnects:disconnect disconnecting:disconnect
""")
_HTTP_ERRORS = (401, 403, 404, 413, 422, 429, 500, 502, 503, 504)
FAULTS = FAULT_ADJECTIVES | FAULT_NOUNS.keys() | vocabulary("""
    breaks broke bug denied refused exhausted crash error errors exception failure forever leak
    regression stopped throwing throws timeout timeouts disappears disappeared twice
""") | {f"{status}{plural}" for status in _HTTP_ERRORS for plural in ("", "s")}  # fmt: skip

DETERMINERS = vocabulary("""
    a an the this these those my our your their its his her some any all every each both another
""")
PRONOUNS = vocabulary("""
    i im ive id ill me we weve were us you u youre youve youd it them they theyre he she him there
    theres here heres thats someone somebody anyone anybody something anything everything nothing
    nobody everyone whatever one ones myself yourself itself
""")
PREPOSITIONS = vocabulary("""
    about across after against around as at before behind between by during for from in inside into
    like of on onto over per through to under using via with within without
""")
CONJUNCTIONS = vocabulary("and or vs versus")
SUBORDINATORS = vocabulary("""
    that which who where when whenever while if whether unless until since because so but though
    although than instead except once why how what whats then
""")
NEGATIONS = vocabulary("""
    not never dont doesnt didnt isnt arent wasnt werent wont cant cannot couldnt shouldnt wouldnt
    hasnt havent unable
""")
AUXILIARIES = vocabulary("""
    am is are was be been being do does did has have had can could will would shall should may might
    must
""")
# Verbs that tie a subject to what happens to it, and say little themselves.
LINKING_VERBS = vocabulary("""
    keep keeps kept gets got getting seems seem looks feels returns returning gives giving shows
    showing says throws throwing takes taking took goes going went comes came works work working
    worked happens happen happening happened stopped stops started starts breaks broke needs need
    wants means mean contains uses used doing seeing having defined located called live lives
    handled became
""")
QUESTION_VERBS = _table("""
    why:Investigating how:Explaining hows:Explaining what:Explaining whats:Explaining where:Finding
    wheres:Finding which:Finding who:Finding when:Checking
""")
ACKNOWLEDGEMENTS = vocabulary("""
    ok okay k kk okey yes yeah yea yep yup ya y no nope nah n sure thanks thank thx ty tysm cheers
    please pls plz great good nice cool perfect perfectly awesome excellent brilliant amazing lovely
    fine alright right correct exactly agreed approved lgtm sgtm continue proceed ahead hi hello hey
    yo hiya morning afternoon evening night bye goodbye sorry oops hmm hm um uh oh ah wow lol haha
    ugh wait nevermind nvm sounds done appreciate appreciated absolutely definitely gotcha
    understood wonderful fantastic beautiful sweet indeed huh wtf damn kiro claude
""")
FILLERS = ACKNOWLEDGEMENTS - {"right", "correct"} | vocabulary("""
    actually again already also always anymore anyway apparently asap basically bit btw completely
    constantly currently else even ever first fucking fyi honestly just kinda kindly later maybe
    much now only perhaps possibly pretty probably properly correctly quick quickly quite randomly
    rather really simply somehow sometimes somewhere soon still suddenly super today tomorrow
    tonight too totally urgent urgently very well yesterday yet entire whole little few couple lot
    lots bunch stuff thing things more best better way many simple basic proper various everywhere
    anywhere often able own
""")  # fmt: skip
# What may stand between the start of a clause and its verb: "I was wondering if you'd be able to".
LEAD_INS = FILLERS | PRONOUNS | AUXILIARIES | NEGATIONS | vocabulary("""
    and but or so then next finally to if want wanna wanted need needs like love let lets try trying
    help go going gonna able wondering wonder hoping mind possible think forget remember gotta got
    todo task goal idea
""")  # fmt: skip
# No topic can be made of these alone: "the second option", "that did the trick".
VAGUE = vocabulary("""
    option approach second third last other same previous above below rest step steps part time idea
    sense job trick point catch call plan suggestion suggestions chance moment minute sec look go
    keep try carry hold hang move make makes made let lets think thought guess know see said say
    want wanted meant mind never mistake bad luck right correct wrong different differently back up
    out down off next new old two three either neither none help question bother wondering left
    finish finished stop ready close enough exactly care changes change shorter longer simpler
    smaller bigger faster less further detail details charm man mate dude buddy friend team love
    helped helps helpful fixed solved happy free feel day start hard harder understand suggested
    recommended matter worries problem way ship expected please possible asked ask remaining task
    tasks
""")
# These say what kind of thing it is, not which, so they are the first to go.
GENERIC = vocabulary("""
    app application bug bugs class code codebase component endpoint error errors feature file files
    folder directory function helper issue issues logic method module new page problem project repo
    script service support system test tests unit docs documentation line lines existing current
    small big old table
""")
GRAMMAR = (
    DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | SUBORDINATORS | NEGATIONS | AUXILIARIES
)


def base_form(key: str) -> str:
    """The known verb behind "fixing" or "renames", or else the word itself."""
    stems: tuple[str, ...] = (key[:-3], key[:-3] + "e", key[:-4]) if key.endswith("ing") else ()
    if key.endswith("s"):
        stems = (key[:-1], key[:-2], key[:-3] + "y")
    return next((stem for stem in stems if stem in VERBS), key)


def is_verb(key: str) -> bool:
    if key in VERBS:
        return True
    if key.startswith(("re", "un")) and key[2:].lstrip("-") in VERBS:
        return key not in ("resource", "unit")
    return len(key) > 5 and key.endswith(("ize", "lise", "mise", "rise", "nise", "ify"))


def gerund(verb: str) -> str:
    """The capitalised -ing form."""
    if verb in _IRREGULAR_GERUNDS:
        return _IRREGULAR_GERUNDS[verb].replace("_", " ")
    if verb.endswith("e") and not verb.endswith("ee"):
        verb = verb[:-1]
    elif _is_one_short_syllable(verb):
        verb += verb[-1]
    return f"{verb}ing".capitalize()


def _is_one_short_syllable(verb: str) -> bool:
    vowels = [position for position, letter in enumerate(verb) if letter in "aeiou"]
    return vowels == [len(verb) - 2] and verb[-1] not in "wxy"
