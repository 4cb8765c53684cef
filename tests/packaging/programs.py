import subprocess


def run(*command, input="", **options):
    done = subprocess.run(command, input=input, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
