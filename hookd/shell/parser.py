"""The command level of the reader: lists, pipelines, compound commands and redirections.

Broken input is read as far as it makes sense. A missing closer ends at the end of the text and a
stray one is skipped, because a shell runs the lines before a syntax error.
"""

import re
from collections.abc import Callable

from hookd.shell import syntax
from hookd.shell.conditions import Link, afterwards, and_or, comparison, in_case, when_true
from hookd.shell.syntax import Choice, Command, Node, Redirect, Script, Sequence, Word
from hookd.shell.words import MAX_DEPTH, MAX_LENGTH, MAX_PIECES, Budget, TooDeepError, WordReader

_END = r"(?![^ \t\n|&;()<>])"
_BLANK = r"(?>[ \t]++|\\\n)*+"
_GAP = rf"{_BLANK}(?>#[^\n]*+)?+"
_SPACE = re.compile(_GAP)
_CLOSER = re.compile(rf"(?:then|elif|else|fi|do|done|esac|\}}){_END}|\)|;;&?|;&")
_OPENER = re.compile(
    rf"(?:if|while|until|for|select|case|function|coproc|\{{|\[\[|!){_END}|\("
    r"|time(?>[ \t]+-p)?+(?=[ \t]+(?:[({!]|(?:if|while|until|for|case)[ \t]))"
    rf"|([^ \t\n|&;()<>'\"\\$`=]++){_BLANK}\({_BLANK}\)"
)
_OPERATOR = re.compile(rf"{_GAP}(&&|\|\||\|&?|&|;(?![;&])|)")
# The fast path: a run of words with nothing to unquote or expand.
_PLAIN_WORD = re.compile(r"(?>[-\w./:=,+@%^]++(?:[ \t]++|(?![^\n|&;)])))", re.ASCII)
_PLAIN_WORDS = re.compile(_PLAIN_WORD.pattern + "{1,1000}+", re.ASCII)
# zsh lets `!` or `|` follow any operator that writes, as bash does in `>| file`.
_REDIRECT = re.compile(
    rf"(\d*+|\{{\w++\}})(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())"
    rf"(?:(?:(?<=>)|(?<=>&))[!|](?= *[^\s(;&|]))?{_BLANK}"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\[[^\]\s$`]{0,200}+\])?(\+?)=", re.ASCII)
_DELIMITER = re.compile(r"""(?>[^ \t\n|&;()<>'"\\]++|'[^']*+'|"[^"]*+"|\\.)*+""", re.DOTALL)
_DELIMITER_QUOTES = re.compile(r"""\$?'([^']*)'|"([^"]*)"|\\(.)""", re.DOTALL)
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_IN = re.compile(rf"in{_END}")
_TEST_END = re.compile(rf"\]\]{_END}|(?=;)")
_FUNCTION_NAME = re.compile(rf"{_BLANK}([^ \t\n|&;()<>]*+)(?:{_BLANK}\({_BLANK}\))?")
_COPROCESS_NAME = re.compile(r"[ \t]+\w++(?=[ \t]+[({])")
_NESTING = r"""[$<>]?[({]|[)}`"]|\b(?:if|then|elif|else|while|until|for|select|do|case|coproc)\b"""
_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


def read(
    text: str, pieces: int = MAX_PIECES, give_way: Callable[[], None] = lambda: None
) -> Script:
    """Reads bash text. It never fails: `Script.unread` says when a limit was reached.

    `give_way` is called between commands.
    """
    unread = f"it is longer than {MAX_LENGTH:,} characters" if len(text) > MAX_LENGTH else ""
    text = text[:MAX_LENGTH].replace("\0", "")
    budget = Budget(pieces, give_way)
    try:
        body = _Parser(text, budget).script()
    except TooDeepError:
        unread = f"it nests more than {MAX_DEPTH} levels deep"
        body = _read_flat(text, Budget(pieces, give_way))
    if budget.pieces < 0:
        unread = f"it has more than {pieces:,} words and operators"
    return Script(body, pieces - budget.pieces, unread)


def _read_flat(text: str, budget: Budget) -> Node:
    """Finds the commands in text that nests too deeply, by cutting it wherever it nests."""
    try:
        return _Parser(re.sub(_NESTING, ";", text), budget).script()
    except TooDeepError:
        return Sequence([])


def _in_order(steps: list[Node], *, chained: bool = False) -> Node:
    return steps[0] if len(steps) == 1 else Sequence(steps, chained)


def _evaluation(words: list[Word]) -> Command:
    """Words that bash expands without running them, as the command that does just that."""
    return Command([":", *words])


class _Parser(WordReader):
    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__(text, budget)
        # Here-documents whose bodies start at the next newline, with their delimiters as written.
        self._awaited: list[tuple[Redirect, str]] = []
        self._open_substitutions = 0

    def reader_of(self, text: str) -> "_Parser":
        return _Parser(text, self.budget)

    def script(self) -> Node:
        return self._block()[0]

    def substitution_body(self) -> Node:
        outer, self._awaited = self._awaited, []
        self._open_substitutions += 1
        body, _ = self._block(")")
        self._open_substitutions -= 1
        outer.extend(self._awaited)
        self._awaited = outer
        return body

    def _block(self, *closers: str) -> tuple[Node, str]:
        """Reads commands up to one of `closers`, and returns them with the closer it met."""
        self.budget.descend()
        steps: list[Node] = []
        closer = ""
        while self._skip_lines():
            if steps:
                self.budget.give_way()
            start = self.position
            if match := self.take(_CLOSER):
                if match[0] in closers:
                    closer = match[0]
                    break
            else:
                steps.append(self._chain())
                self.position = max(self.position, start + 1)
        self.budget.depth += 1
        return _in_order(steps), closer

    def _skip_lines(self) -> str:
        """Moves past blanks, comments and newlines, and returns the next character."""
        while self.position < len(self.text):
            if self.text[self.position] in " \t#\\":
                self.take(_SPACE)
            if (character := self.peek()) != "\n":
                return character
            self.position += 1
            if self._awaited:
                self._read_documents()
        return ""

    def _chain(self) -> Node:
        """Reads pipelines joined by `&&` and `||`, with the `;` or `&` that ends them."""
        links: list[Link] = []
        stages: list[Node] = []
        while True:
            if not stages:
                start = self.position
            stages.append(self._command())
            end = self.position
            match = self.take(_OPERATOR)
            operator = match[1] if match else ""
            if operator not in ("|", "|&"):
                pipeline = stages[0] if len(stages) == 1 else syntax.Pipeline(stages)
                if operator not in ("&&", "||"):
                    steps = and_or([*links, (pipeline, "", "")]) if links else [pipeline]
                    chain = _in_order(steps, chained=True)
                    return syntax.Subshell(chain, True) if operator == "&" else chain
                links.append((pipeline, self.text[start:end], operator))
                stages = []
            self._skip_lines()

    def _command(self) -> Node:
        while (opener := self.take(_OPENER)) and not opener[1]:
            if opener[0] == "coproc":
                self.take(_COPROCESS_NAME)
            elif not opener[0].startswith(("!", "time")):
                break
            self._skip_lines()
        if not opener:
            return self._simple_command()
        body = self._function(opener[1]) if opener[1] else self._compound(opener[0])
        redirects: list[Redirect] = []
        while self.take(_SPACE) and self.peek() and (match := self.take(_REDIRECT)):
            redirects.append(self._redirect(match))
        return syntax.Redirected(body, redirects) if redirects else body

    def _simple_command(self) -> Command:
        command = Command([], [], [])
        words = command.words
        assigning = True
        while (character := self.peek()) not in "\n;|)":
            if character in " \t#" or self.text.startswith("\\\n", self.position):
                self.take(_SPACE)
            elif assigning and (match := self.take(_ASSIGNMENT)):
                command.assignments.append(self._assignment(match))
            elif match := self.take(_PLAIN_WORD if assigning and words else _PLAIN_WORDS):
                plain = match[0].split()
                assigning = (words[0] if words else plain[0]) in _DECLARATIONS
                if assigning:  # What follows may be assignments, so take one word only.
                    del plain[1:]
                    self.position = match.start() + len(plain[0])
                words += plain
                self.budget.pieces -= len(plain) - 1
            elif character in "<>&{0123456789" and (match := self.take(_REDIRECT)):
                command.redirects.append(self._redirect(match))
            elif (word := self.word(is_argument=bool(words))) is not None:
                assigning = assigning and bool(words)
                words.append(word)
            else:
                break
        return command

    def _assignment(self, match: re.Match[str]) -> syntax.Assignment:
        name, subscript, plus = match.groups()
        if self.skip("("):
            return syntax.Assignment(name, self._words_until(")"), array=True, append=bool(plus))
        element = bool(subscript)
        return syntax.Assignment(
            name, [self.word() or ""], array=element, append=element or bool(plus)
        )

    def _words_until(self, closer: str) -> list[Word]:
        """Reads words across lines, dropping the operators between them."""
        words: list[Word] = []
        while self._skip_lines() and not self.skip(closer):
            self._word_or_operator(words)
        return words

    def _word_or_operator(self, words: list[Word]) -> None:
        if (word := self.word()) is None:
            self.position += 1
        else:
            words.append(word)

    def _redirect(self, match: re.Match[str]) -> Redirect:
        descriptor, operator = match.groups()
        if operator not in ("<<", "<<-"):
            return Redirect(operator, self.word() or "", descriptor)
        redirect = Redirect(operator, "", descriptor)
        if (delimiter := self.take(_DELIMITER)) and delimiter[0]:
            self._awaited.append((redirect, delimiter[0]))
        return redirect

    def _read_documents(self) -> None:
        awaited, self._awaited = self._awaited, []
        for redirect, written in awaited:
            delimiter = _DELIMITER_QUOTES.sub(lambda quote: "".join(quote.groups("")), written)
            indented = redirect.operator == "<<-"
            body = self._lines_until(delimiter, indent="\t" if indented else "")
            if indented:
                body = _LEADING_TABS.sub("", body)
            redirect.operator = "<<"
            redirect.target = self.reader_of(body).document() if delimiter == written else body

    def _lines_until(self, delimiter: str, indent: str) -> str:
        text, start = self.text, self.position
        while self.position < len(text) and (found := text.find(delimiter, self.position)) >= 0:
            line_start = text.rfind("\n", 0, found) + 1
            line_end = text.find("\n", found)
            line_end = len(text) if line_end < 0 else line_end
            self.position = min(line_end + 1, len(text))
            line = text[line_start:line_end].lstrip(indent)
            if line == delimiter:
                return text[start:line_start]
            if self._open_substitutions and line.startswith(delimiter + ")"):
                self.position = found + len(delimiter)
                return text[start:line_start]
        self.position = len(text)
        return text[start:]

    def _compound(self, opener: str) -> Node:
        match opener:
            case "(":
                self.position -= 1
                if self.text.startswith("((", self.position) and (sums := self.arithmetic()):
                    return _evaluation([(sums,)])
                self.position += 1
                return syntax.Subshell(self._block(")")[0])
            case "{":
                return self._block("}")[0]
            case "[[":
                words: list[Word] = []
                while self._skip_lines() and not self.take(_TEST_END):
                    self._word_or_operator(words)
                return _evaluation(words)
            case "if":
                return self._if()
            case "case":
                return self._case()
            case "for" | "select":
                return self._for()
            case "function":
                name = self.take(_FUNCTION_NAME)
                return self._function(name[1] if name else "")
            case _:
                return syntax.Loop(Sequence([self._block("do")[0], self._block("done")[0]]))

    def _function(self, name: str) -> syntax.Function:
        self._skip_lines()
        self.budget.descend()
        body = self._command()
        self.budget.depth += 1
        return syntax.Function(name, body)

    def _if(self) -> Node:
        start = self.position
        condition, _ = self._block("then")
        test = self.text[start : self.position]
        body, closer = self._block("elif", "else", "fi")
        branches = [_in_order([*when_true(test), body])]
        tests = [comparison(condition, test)]
        while closer == "elif":
            start = self.position
            other_condition, _ = self._block("then")
            tests.append(comparison(other_condition, self.text[start : self.position]))
            body, closer = self._block("elif", "else", "fi")
            branches.append(Sequence([other_condition, body], chained=True))
        if closer == "else":
            branches.append(self._block("fi")[0])
        choice = Choice(branches, closer == "else", tests)
        return Sequence([condition, choice, *afterwards(test)], chained=True)

    def _case(self) -> Node:
        self._skip_lines()
        words = [self.word() or ""]
        self._skip_lines()
        self.take(_IN)
        branches: list[Node] = []
        tests: list[syntax.Test | None] = []
        closer, falls_through = "", False
        while closer != "esac" and self._skip_lines() and not self.take(_CLOSER):
            patterns = self._words_until(")")
            words += patterns
            body, closer = self._block(";;", ";&", ";;&", "esac")
            branches.append(_in_order([*in_case(words[0], patterns), body]))
            tests.append(syntax.Test(words[0], "==", patterns))
            falls_through |= closer.endswith("&")
        return Sequence(
            [_evaluation(words), Choice(branches, tests=[] if falls_through else tests)]
        )

    def _for(self) -> syntax.Loop:
        self._skip_lines()
        variable: Word | None = ""
        values: list[Word] = [(syntax.Parameter("@", quoted=True),)]
        if self.text.startswith("((", self.position) and (header := self.arithmetic()):
            values = [(header,)]
        else:
            variable = self.word()
            if self._skip_lines() and self.take(_IN):
                values = []
                while self.take(_SPACE) and (word := self.word()) is not None:
                    values.append(word)
        self.take(_OPERATOR)
        self._skip_lines()
        body, _ = self._block("}" if self.skip("{") else "done")  # `do` is skipped as a stray.
        return syntax.Loop(body, variable if isinstance(variable, str) else "", values)
