//! Runs a platform's programs on x86-64 Linux, with the oldest glibc, Python and NumPy that the packages allow.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::platform::{OLDEST_GLIBC, Platform, Runner};

const PYTHON: &str = "3.11";
const NUMPY: &str = "numpy==1.26.4";
const NEEDS: &str = "running the packages needs micromamba, qemu-aarch64, wine and ffmpeg on the PATH";

pub struct Machine {
    /// In a folder of its own. Its Python finds the wheel.
    pub shell: Shell,
    /// What comes before a program's path.
    launcher: Vec<OsString>,
    pub python: PathBuf,
}

impl Machine {
    /// Sets one up in `folder`, and installs `wheel` on it. `tools` is the builder's shell.
    pub fn new(tools: &Shell, platform: &Platform, runner: Runner, folder: &Path, wheel: &Path) -> Result<Self> {
        let (shell, system, packages) = (tools.clone(), folder.join("system"), folder.join("packages"));
        let (conda_platform, python) = match runner {
            Runner::Native => ("linux-64", system.join("bin/python")),
            Runner::Qemu => ("linux-aarch64", system.join("bin/python")),
            Runner::Wine => ("win-64", system.join("python.exe")),
        };
        if !python.exists() {
            let glibc = (runner != Runner::Wine).then(|| format!("sysroot_{conda_platform}={OLDEST_GLIBC}"));
            cmd!(shell, "micromamba create --yes --quiet --channel conda-forge --platform {conda_platform}")
                .args([format!("--prefix={}", system.display()), format!("python={PYTHON}")])
                .args(glibc)
                .run()
                .context(NEEDS)?;
        }
        shell.remove_path(&packages)?;
        // pip takes only the tags that it is given, and NumPy's is an older one.
        let tags = [platform.wheel_tag.into(), platform.wheel_tag.replace("_2_28", "2014")];
        cmd!(shell, "python -m pip install --quiet --only-binary=:all: --python-version {PYTHON} --target {packages}")
            .args(tags.map(|tag: String| format!("--platform={tag}")))
            .args([wheel, NUMPY.as_ref()])
            .run()?;
        shell.set_var("PYTHONPATH", packages);
        shell.set_var("HOUGHLY_DEVICE", "cpu");

        let launcher = match runner {
            Runner::Native => {
                let glibc = system.join("x86_64-conda-linux-gnu/sysroot/lib64");
                vec![glibc.join("ld-linux-x86-64.so.2").into(), "--library-path".into(), glibc.into()]
            }
            // The oldest kind of core, so that no later instruction goes unnoticed.
            Runner::Qemu => ["qemu-aarch64", "-cpu", "cortex-a53", "-L"]
                .map(OsString::from)
                .into_iter()
                .chain([system.join("aarch64-conda-linux-gnu/sysroot").into()])
                .collect(),
            Runner::Wine => {
                start_wine(&shell, platform, &folder.join("wine"))?;
                vec!["wine".into()]
            }
        };
        shell.remove_path(folder.join("user"))?;
        shell.change_dir(shell.create_dir(folder.join("user"))?);
        Ok(Self { shell, launcher, python })
    }

    /// The command that runs one of the platform's programs.
    pub fn start(&self, program: &Path) -> Cmd<'_> {
        self.shell.cmd(&self.launcher[0]).args(&self.launcher[1..]).arg(program).quiet()
    }
}

fn start_wine(shell: &Shell, Platform { zig_target, .. }: &Platform, prefix: &Path) -> Result<()> {
    shell.set_var("WINEPREFIX", prefix);
    shell.set_var("WINEDEBUG", "-all");
    // Wine would offer to download .NET and a browser, and add to the user's menus.
    shell.set_var("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
    cmd!(shell, "wine winecfg -v win10").run().context(NEEDS)?;
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    let source = crate::root().join("xtask/bcryptprimitives.c");
    Ok(cmd!(shell, "python -m ziglang cc -target {zig_target} -shared {source} -ladvapi32 -o {library}").run()?)
}
