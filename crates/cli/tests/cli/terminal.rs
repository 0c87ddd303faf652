//! Runs on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use crate::{Desk, Ran};

pub struct Terminal {
    screen: File,
    child: Child,
    shown: Vec<u8>,
}

impl Terminal {
    pub fn start(desk: &Desk, words: &str) -> Self {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and(pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let line = || rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        let mut command = desk.command(words);
        command.stdin(line()).stdout(line()).stderr(line());
        Self {
            screen: screen.into(),
            child: command.spawn().unwrap(),
            shown: Vec::new(),
        }
    }

    pub fn wait_for(mut self, words: &str) -> Self {
        while !self.shown.ends_with(words.as_bytes()) {
            let mut byte = [0];
            let read = self.screen.read_exact(&mut byte);
            assert!(read.is_ok(), "{}", String::from_utf8_lossy(&self.shown));
            self.shown.extend(byte);
        }
        self
    }

    pub fn finish(mut self, typed: &str) -> Ran {
        self.screen.write_all(typed.as_bytes()).unwrap();
        // Linux reports the end of a terminal as an error.
        drop(self.screen.read_to_end(&mut self.shown));
        Ran {
            code: self.child.wait().unwrap().code(),
            out: String::from_utf8(self.shown).unwrap(),
            err: String::new(),
        }
    }
}

#[test]
fn only_a_terminal_gets_colour() {
    let desk = Desk::new().with("p.json", "{}");
    let ran = Terminal::start(&desk, "check p.json").finish("");
    ran.exits(1).says("\u{1b}[");
    desk.run("check p.json").omits("\u{1b}");
}
