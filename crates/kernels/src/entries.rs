//! The entry points of the PTX.

/// Gives kernels an entry point each. A module lists its own, once for each type that they take. A second name is the
/// entry point for a table of its jobs.
macro_rules! entries {
    ($($name:ident $(& $table:ident)?: $kernel:ty,)*) => {$(
        $(
            impl<'a> $crate::simt::TableEntry for $kernel {
                const TABLE_NAME: &'static str = stringify!($table);
            }

            #[cfg(target_arch = "nvptx64")]
            #[unsafe(no_mangle)]
            extern "ptx-kernel" fn $table<'a>(jobs: $crate::simt::Jobs<'a, $kernel>) {
                $crate::simt::Kernel::run(jobs, &$crate::simt::device::GpuThread);
            }
        )?

        impl<'a> $crate::simt::Entry for $kernel {
            const NAME: &'static str = stringify!($name);
        }

        #[cfg(target_arch = "nvptx64")]
        #[unsafe(no_mangle)]
        extern "ptx-kernel" fn $name<'a>(kernel: $kernel) {
            $crate::simt::Kernel::run(kernel, &$crate::simt::device::GpuThread);
        }
    )*};
}
pub(crate) use entries;

/// What `cargo xtask ptx` wrote, for sm_75 and later.
#[cfg(not(target_arch = "nvptx64"))]
pub mod ptx {
    const PTX: &str = include_str!("../kernels.ptx");
    const START: &str = ".visible .entry ";

    /// The names of all entry points.
    pub fn entry_names() -> impl Iterator<Item = &'static str> {
        PTX.split(START).skip(1).filter_map(|part| part.split('(').next())
    }

    /// The module of one entry point: the whole PTX, less the others.
    pub fn module_of(entry: &str) -> String {
        let mut parts = PTX.split(START);
        let mut module = String::from(parts.next().unwrap_or_default());
        for part in parts {
            if part.split('(').next() == Some(entry) {
                module.extend([START, part]);
            } else {
                // Only an entry's own closing brace starts a line.
                module.extend(part.split_once("\n}").map(|(_, after)| after));
            }
        }
        module
    }

    #[test]
    fn each_entry_has_a_module_of_its_own() {
        assert!(entry_names().any(|name| name == "grey_u8"));
        for name in entry_names() {
            let module = module_of(name);
            assert!(module.matches(".entry").count() == 1 && module.contains(&format!(".entry {name}(")), "{name}");
            assert_eq!(module.matches('{').count(), module.matches('}').count(), "{name}");
        }
    }
}
