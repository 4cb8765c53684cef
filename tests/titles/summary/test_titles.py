"""Model-labelled cases, one or two for each kind of prompt."""

import pytest

from hookd.titles.summary import summarise

ORDERS = {
    "hey! hope you're well. I need to add rate limiting to our API": "Adding rate limiting to API",
    "set up GitHub Actions to run pytest on every PR": "Setting up GitHub Actions",
    "write unit tests for UserService": "Writing UserService unit tests",
    "write a script that renames all the photos": "Writing script to rename photos",
    "can we get rid of the legacy feature flags": "Removing legacy feature flags",
    "would you mind fixing the date picker": "Fixing date picker",
    "You are a Rust expert. Your task is to port the lexer to Rust.": "Porting lexer to Rust",
    "Please don't use lodash. Rewrite debounce by hand.": "Rewriting debounce by hand",
    "I have been putting it off. Write the Redis postmortem.": "Writing Redis postmortem",
    "our docker image is 2GB, make it smaller": "Making docker image smaller",
    "The CI pipeline takes 40 minutes. How can we speed it up?": "Speeding up CI pipeline",
    "use the staging key to test the billing client": "Testing billing client",
    "1. add a health check endpoint\n2. update the chart": "Adding health check endpoint",
    "URGENT!!! CHECK THE LOAD BALANCER": "Checking load balancer",
    '"remove the dead code"': "Removing dead code",
    "/fix the flaky checkout test": "Fixing flaky checkout test",
    "commit and push": "Committing the changes",
    "install pandas": "Installing pandas package",
    "fix #1234": "Fixing issue #1234",
}
QUESTIONS = {
    "what does the useDebounce hook do?": "Explaining useDebounce hook",
    "what's the best way to store sessions in Next.js?": "Storing sessions in Next.js",
    "What's the difference between a mutex and a semaphore?": "Comparing mutex and semaphore",
    "Should we use Kafka or RabbitMQ?": "Choosing Kafka or RabbitMQ",
    "where is the JWT validated?": "Finding where JWT is validated",
    "Why does the export hang? Add tests": "Investigating export hang",
}
COMPLAINTS = {
    "the button is misaligned on Safari": "Debugging misaligned button on Safari",
    "the login form doesn't submit when I press enter": "Debugging login form not submitting",
    "I noticed that emails are not being sent": "Debugging emails not sent",
    "there's something wrong with the date picker": "Debugging date picker",
    "I'm getting a 502 from nginx": "Debugging 502 from nginx",
    "C:\\Users\\me\\shop\\main.cpp won't build": "Debugging main.cpp not building",
}
PASTES = {
    "ModuleNotFoundError: No module named 'yaml'": "Debugging ModuleNotFoundError for yaml",
    "error[E0382]: borrow of moved value\n  --> src/main.rs:14:20": "Debugging E0382 in main.rs",
    "panic: nil map\n\ngoroutine 1 [running]:\n\t/app/main.go:12": "Debugging Go panic in main.go",
    "npm ERR! code ERESOLVE\nnpm ERR! unable to resolve": "Debugging ERESOLVE error",
    "fix this\n"
    + "  at run (/a/cart.js:3:1)\n" * 9999
    + "TypeError: x": "Fixing TypeError in cart.js",
    "look at https://github.com/acme/shop/issues/12": "Reviewing shop issue 12",
}
OTHER_LANGUAGES = {
    "Исправь, пожалуйста, ошибку в модуле оплаты": "Исправь ошибку в модуле оплаты",
    "Bitte füge einen Test für den Warenkorb hinzu": "Füge Test für Warenkorb hinzu",
    "Giriş sayfasındaki hatayı düzelt": "Giriş sayfasındaki hatayı düzelt",
    "로그인 버그를 수정해 주세요": "로그인 버그 수정",
    "你好，请帮我添加用户登录功能": "添加用户登录功能",
    "fix the 登录 button": "Fixing 登录 button",
}
TITLES = ORDERS | QUESTIONS | COMPLAINTS | PASTES | OTHER_LANGUAGES
NO_NEW_TOPIC = """
    yes please do that | hmm that didn't work | looks good to me, ship it | go with option B
    nope, still getting the same error | that's not what I asked for | make it red | are you sure?
    good morning! how are you today? | thnaks | :+1: | ??? | /model opus | /review | approve k3x9qa
    merci beaucoup ! | sí, continúa | 好的，继续 | ありがとうございます！ | dziękuję
"""


@pytest.mark.parametrize("prompt", TITLES, ids=lambda prompt: ascii(prompt[:30]))
def test_title(prompt):
    assert summarise(prompt) == TITLES[prompt]


@pytest.mark.parametrize("prompt", NO_NEW_TOPIC.strip().replace("\n", "|").split("|"))
def test_a_prompt_with_no_new_topic_keeps_the_title(prompt):
    assert summarise(prompt) is None


@pytest.mark.parametrize(
    ("prompt", "private"),
    [
        ("the credentials are admin / S3cretPw99", "s3cret"),
        ("use hunter2 as the password", "hunter2"),
        ("test gh\u200bp_" + "abcd" * 9 + " against staging", "abcd"),
        ("verify key 9f8a7b6c5d4e3f2a1b0c on staging", "9f8a"),
        ("email pat@example.invalid about the outage", "pat"),
    ],
)
def test_what_may_be_private_is_left_out(prompt, private):
    assert private not in (summarise(prompt) or "").lower()
