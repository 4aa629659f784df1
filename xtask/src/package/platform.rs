//! The platforms that packages are built for.

/// One operating system on one kind of processor.
pub struct Platform {
    /// As in `cargo xtask package NAME`, and in the name of the command's archive.
    pub name: &'static str,
    pub rust_target: &'static str,
    /// With the oldest version of the system that the packages run on.
    pub zig_target: &'static str,
    pub wheel_tag: &'static str,
    /// None if x86-64 Linux cannot run its programs.
    pub runner: Option<Runner>,
}

/// What runs a platform's programs on x86-64 Linux.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Native,
    Qemu,
    Wine,
}

pub const OLDEST_GLIBC: &str = "2.28";
pub const OLDEST_MACOS: &str = "11.0";

/// The others must give the results of the first.
pub const PLATFORMS: [Platform; 4] = [
    Platform {
        name: "linux-x86_64",
        rust_target: "x86_64-unknown-linux-gnu",
        zig_target: "x86_64-linux-gnu.2.28",
        wheel_tag: "manylinux_2_28_x86_64",
        runner: Some(Runner::Native),
    },
    Platform {
        name: "linux-aarch64",
        rust_target: "aarch64-unknown-linux-gnu",
        zig_target: "aarch64-linux-gnu.2.28",
        wheel_tag: "manylinux_2_28_aarch64",
        runner: Some(Runner::Qemu),
    },
    Platform {
        name: "windows-x86_64",
        // It uses the C runtime that Windows and Python have, and needs no DLL of MinGW's.
        rust_target: "x86_64-pc-windows-gnullvm",
        zig_target: "x86_64-windows-gnu",
        wheel_tag: "win_amd64",
        runner: Some(Runner::Wine),
    },
    Platform {
        name: "macos-arm64",
        rust_target: "aarch64-apple-darwin",
        zig_target: "aarch64-macos.11.0-none",
        wheel_tag: "macosx_11_0_arm64",
        runner: None,
    },
];

impl Platform {
    /// Whether the others are compared with it.
    pub fn is_reference(&self) -> bool {
        self.name == PLATFORMS[0].name
    }

    pub fn is_windows(&self) -> bool {
        self.rust_target.contains("windows")
    }

    /// The file name of the command.
    pub fn command(&self) -> &'static str {
        if self.is_windows() { "houghly.exe" } else { "houghly" }
    }
}
