"""`scenes.py SCENE` plays one of the functions below. It needs only the standard library."""

import os
import sys
import threading
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(50_000))  # mark: burn


class Solver:
    def größe(self):
        burn(0.1)  # mark: method


def generate():
    for _ in range(10):
        yield burn(0.01)  # mark: generator


def descend(depth):
    return descend(depth - 1) if depth else burn(0.1)


def shapes():
    Solver().größe()
    list(generate())
    sorted([0.1], key=lambda seconds: burn(seconds))  # mark: callback
    thread = threading.Thread(target=burn, args=[0.1])
    thread.start()
    thread.join()
    sys.setrecursionlimit(2000)
    descend(1500)


def write_from_here(descriptor):
    os.write(descriptor, b"x")  # mark: one
    os.write(descriptor, b"xxx")  # mark: three


def write_from_there(descriptor):
    os.write(descriptor, b"xxxxx")  # mark: five


def writes():
    descriptor = os.open("written", os.O_WRONLY | os.O_CREAT)
    for _ in range(100):
        write_from_here(descriptor)
        write_from_there(descriptor)


def writes_far_down(depth=800):
    if depth:
        return writes_far_down(depth - 1)
    descriptor = os.open("written", os.O_WRONLY | os.O_CREAT)
    for _ in range(5000):
        os.write(descriptor, b"")


def make_and_drop_code():
    end = time.thread_time() + 0.2
    count = 0
    while time.thread_time() < end:
        scope = {}
        exec(f"def f{count}(n): return n and 1 + f{count}(n - 1)", scope)
        assert scope[f"f{count}"](300) == 300
        count += 1


def successors():
    descriptor = os.open("written", os.O_WRONLY | os.O_CREAT)
    for number in range(10, 30):
        scope = {"burn": burn, "os": os, "descriptor": descriptor, "size": number}
        source = f"def job{number}(): burn(0.02); os.write(descriptor, bytes(size))"
        exec(compile(source, f"made{number}.py", "exec"), scope)
        scope.pop(f"job{number}")()


def rivals():
    threads = [threading.Thread(target=burn, args=[0.3]) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def churn():
    threads = [threading.Thread(target=make_and_drop_code) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print("done")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
