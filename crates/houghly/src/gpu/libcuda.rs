//! The part of the CUDA driver API that we call, loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use libloading::Library;

/// By the driver's own name. `libcuda.so` is for linking, and is often the toolkit's stub.
#[cfg(not(windows))]
fn open_driver() -> Result<Library, &'static str> {
    // Its loader would try the working folder.
    if cfg!(target_os = "macos") {
        return Err("macOS has no NVIDIA driver");
    }
    // SAFETY: the driver is a library that is meant to be loaded.
    unsafe { Library::new("libcuda.so.1") }.map_err(|_| "the NVIDIA driver (libcuda) is not installed")
}

/// From the system's folder alone. The usual search would go on to the working folder.
#[cfg(windows)]
fn open_driver() -> Result<Library, &'static str> {
    use libloading::os::windows;
    // SAFETY: the driver is a library that is meant to be loaded.
    let library = unsafe { windows::Library::load_with_flags("nvcuda.dll", windows::LOAD_LIBRARY_SEARCH_SYSTEM32) };
    library.map(Library::from).map_err(|_| "the NVIDIA driver (nvcuda.dll) is not installed")
}

/// A `CUresult`. It is not an enum, since each new driver has codes of its own.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
#[must_use]
pub(super) struct Status(c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_INITIALIZED: Self = Self(3);

    pub fn and_then(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::SUCCESS { next() } else { self }
    }
}

pub(super) const ATTRIBUTE_MULTIPROCESSOR_COUNT: c_uint = 16;
pub(super) const ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_uint = 75;
pub(super) const ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_uint = 76;
pub(super) const JIT_MAX_REGISTERS: c_uint = 0;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;

/// A `CUdevice`.
pub(super) type DeviceHandle = c_int;
/// A `CUcontext`, `CUmodule`, `CUfunction`, `CUstream` or `CUevent`.
type Handle = *mut c_void;
/// A `CUdeviceptr`.
type Address = u64;

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        /// The driver's functions, under the names that it exports.
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "system" fn($($parameter: $type),*) -> Status,)*
            _library: Library,
        }

        impl Api {
            /// Loads the driver, or says why it cannot.
            pub fn load() -> Result<Self, String> {
                let library = open_driver()?;
                Ok(Self {
                    // SAFETY: the signatures are those of `cuda.h`, and the library is kept with its functions.
                    $($name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| concat!("the NVIDIA driver has no ", stringify!($name)))?,)*
                    _library: library,
                })
            }
        }
    };
}

functions! {
    cuGetErrorName(status: Status, text: *mut *const c_char);
    cuGetErrorString(status: Status, text: *mut *const c_char);
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut DeviceHandle, ordinal: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: c_uint, device: DeviceHandle);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: DeviceHandle);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: DeviceHandle);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: DeviceHandle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);
    cuCtxSynchronize();
    cuModuleLoadDataEx(
        module: *mut Handle, image: *const c_void, count: c_uint, options: *mut c_uint, values: *mut *mut c_void
    );
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuMemAlloc_v2(address: *mut Address, bytes: usize);
    cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFree_v2(address: Address);
    cuMemFreeHost(address: *mut c_void);
    cuMemcpyAsync(to: Address, from: Address, bytes: usize, stream: Handle);
    cuMemsetD32Async(address: Address, value: c_uint, words: usize, stream: Handle);
    cuStreamCreate(stream: *mut Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventDestroy_v2(event: Handle);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
}

impl Api {
    /// The driver's own words for a status, and its name or else its number.
    pub fn explain(&self, status: Status) -> String {
        let [words, name] = [self.cuGetErrorString, self.cuGetErrorName].map(|look_up| {
            let mut text = std::ptr::null();
            // SAFETY: `text` outlives the call, and is left null or set to a static string.
            unsafe {
                let is_known = look_up(status, &mut text) == Status::SUCCESS && !text.is_null();
                is_known.then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        let name = name.unwrap_or_else(|| format!("CUDA error {}", status.0).into());
        format!("{} ({name})", words.as_deref().unwrap_or("an unknown error"))
    }
}
