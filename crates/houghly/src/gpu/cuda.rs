//! The NVIDIA driver as a [`Driver`].

use std::{
    collections::HashMap,
    ffi::{CStr, CString, c_uint, c_void},
    process, ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
};

use houghly_kernels::ptx;

use super::{
    Gpu,
    driver::{Driver, Launch, Place, Stream},
    forked, get_or_try_init,
    libcuda::{self, Api, DeviceHandle, Status},
};
use crate::{Device, DeviceInfo, Error, Result};

/// The compute capability that the kernels are compiled for.
const OLDEST_CAPABILITY: (i32, i32) = (7, 5);

impl Api {
    fn check(&self, status: Status) -> Result<()> {
        match status {
            Status::SUCCESS => Ok(()),
            // A context, a stream, a module and a launch all take memory.
            Status::OUT_OF_MEMORY => Err(Error::GpuMemory { bytes: None }),
            _ => Err(Error::Gpu(self.explain(status))),
        }
    }

    /// For calls whose failure means that the GPU cannot be used at all.
    fn check_start(&self, status: Status) -> Result<()> {
        self.check(status).map_err(|error| match error {
            // This is what a child is told if another library started CUDA in its parent.
            Error::Gpu(cause) if status == Status::NOT_INITIALIZED => {
                Error::NoGpu(format!("{cause}, as after a fork, which CUDA does not survive"))
            }
            Error::Gpu(cause) => Error::NoGpu(cause),
            other => other,
        })
    }

    fn attribute(&self, device: DeviceHandle, attribute: c_uint) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the handle came from the driver, and `value` outlives the call.
        self.check_start(unsafe { (self.cuDeviceGetAttribute)(&mut value, attribute, device) })?;
        Ok(value)
    }
}

/// The driver once it has started, and how many GPUs it sees.
fn started() -> Result<(&'static Api, usize)> {
    static STARTED: OnceLock<Result<(&Api, usize)>> = OnceLock::new();
    /// The process that first asked, or zero.
    static STARTER: AtomicU32 = AtomicU32::new(0);
    let start = || {
        // Even a start that fails may leave threads running in the driver, so it is never unloaded.
        let (api, mut count) = (&*Box::leak(Box::new(Api::load().map_err(Error::NoGpu)?)), 0);
        // SAFETY: `count` outlives the call.
        unsafe {
            api.check_start((api.cuInit)(0))?;
            api.check_start((api.cuDeviceGetCount)(&mut count))?;
        }
        Ok((api, count as usize))
    };
    let process = process::id();
    match STARTER.compare_exchange(0, process, SeqCst, SeqCst) {
        // A child must not wait for a start that a thread of its parent was making.
        Err(starter) if starter != process => Err(STARTED.get().cloned().and_then(Result::err).unwrap_or_else(forked)),
        _ => STARTED.get_or_init(start).clone(),
    }
}

/// How many GPUs the driver sees.
pub(crate) fn count() -> Result<usize> {
    started().map(|(_, count)| count)
}

pub(super) fn check_ordinal(ordinal: usize, count: usize) -> Result<()> {
    if ordinal < count {
        Ok(())
    } else {
        Err(Error::NoGpu(format!("there is no cuda:{ordinal}; the driver sees {count}")))
    }
}

fn handle(ordinal: usize) -> Result<(&'static Api, DeviceHandle)> {
    let ((api, count), mut device) = (started()?, 0);
    check_ordinal(ordinal, count)?;
    // SAFETY: the driver has started, and `device` outlives the call.
    api.check_start(unsafe { (api.cuDeviceGet)(&mut device, ordinal as i32) })?;
    Ok((api, device))
}

/// Describes a GPU without starting work on it, or says why it cannot be used.
pub(crate) fn describe(ordinal: usize) -> Result<DeviceInfo> {
    let ((api, device), mut name, mut bytes) = (handle(ordinal)?, [0u8; 256], 0);
    // SAFETY: the handle came from the driver, and both outputs are as large as stated.
    unsafe {
        api.check_start((api.cuDeviceGetName)(name.as_mut_ptr().cast(), 255, device))?;
        api.check_start((api.cuDeviceTotalMem_v2)(&mut bytes, device))?;
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let major = api.attribute(device, libcuda::ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = api.attribute(device, libcuda::ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    if (major, minor) < OLDEST_CAPABILITY {
        return Err(Error::NoGpu(format!("{name} has compute capability {major}.{minor}, and 7.5 is needed")));
    }
    Ok(DeviceInfo { device: Device::Cuda(ordinal), name, memory_bytes: Some(bytes as u64) })
}

/// Joins a GPU's primary context, which PyTorch and CuPy use too.
pub(super) fn open(ordinal: usize) -> Result<Gpu> {
    describe(ordinal)?;
    let ((api, device), mut context) = (handle(ordinal)?, ptr::null_mut());
    // SAFETY: the handle came from the driver. The context is never released.
    api.check_start(unsafe { (api.cuDevicePrimaryCtxRetain)(&mut context, device) })?;
    let cuda = Cuda {
        api,
        context: context as usize,
        process: process::id(),
        functions: ptx::entry_names().map(|name| (name, OnceLock::new())).collect(),
    };
    // A driver too old for one kernel is too old for all.
    cuda.function("grey_u8", 255).map_err(|error| match error {
        Error::Gpu(cause) => Error::NoGpu(format!("the driver cannot load the kernels: {cause}")),
        other => other,
    })?;
    let multiprocessors = api.attribute(device, libcuda::ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32;
    Ok(Gpu::new(ordinal, multiprocessors, Box::new(cuda)))
}

/// The driver's handles are kept as integers, since any thread may use them.
struct Cuda {
    api: &'static Api,
    context: usize,
    process: u32,
    /// Each kernel is a module of its own, loaded on first use: until the driver's cache on disk has
    /// them, compiling them all would take seconds.
    functions: HashMap<&'static str, OnceLock<usize>>,
}

impl Cuda {
    /// Makes a driver call in our context, and leaves the thread's own current.
    fn call(&self, call: impl FnOnce() -> Status) -> Status {
        // SAFETY: the context is retained for ever, and is popped only if it was pushed.
        unsafe {
            let pushed = (self.api.cuCtxPushCurrent_v2)(self.context as _);
            if pushed != Status::SUCCESS {
                return pushed;
            }
            let status = call();
            let _ = (self.api.cuCtxPopCurrent_v2)(ptr::null_mut());
            status
        }
    }

    /// A call that gives something back. Nothing can be done about its failure, and a forked child
    /// must not make it.
    fn release(&self, call: impl FnOnce() -> Status) {
        if self.process == process::id() {
            let _ = self.call(call);
        }
    }

    fn function(&self, entry: &str, max_registers: u32) -> Result<usize> {
        let load = || {
            let [name, ptx] = [entry.into(), ptx::module_of(entry)].map(|text| CString::new(text).expect("no NUL"));
            let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
            let (mut option, mut value) = (libcuda::JIT_MAX_REGISTERS, max_registers as usize as *mut c_void);
            // SAFETY: the strings, option and outputs outlive the calls. The module is never unloaded.
            self.api.check(self.call(|| unsafe {
                (self.api.cuModuleLoadDataEx)(&mut module, ptx.as_ptr().cast(), 1, &mut option, &mut value)
            }))?;
            // SAFETY: as above.
            let found = self.call(|| unsafe { (self.api.cuModuleGetFunction)(&mut function, module, name.as_ptr()) });
            self.api.check(found)?;
            Ok(function as usize)
        };
        static LOADING: Mutex<()> = Mutex::new(());
        // A failure, such as for want of memory, is not remembered.
        get_or_try_init(&self.functions[entry], &LOADING, load).copied()
    }
}

impl Driver for Cuda {
    fn allocate(&self, place: Place, bytes: usize) -> Result<usize> {
        let (mut device, mut host) = (0, ptr::null_mut());
        // SAFETY: the outputs outlive the calls.
        let status = self.call(|| unsafe {
            match place {
                Place::Device => (self.api.cuMemAlloc_v2)(&mut device, bytes),
                Place::Pinned => (self.api.cuMemHostAlloc)(&mut host, bytes, 0),
            }
        });
        if status == Status::OUT_OF_MEMORY {
            return Err(Error::GpuMemory { bytes: Some(bytes) });
        }
        self.api.check(status).map(|()| if place == Place::Device { device as usize } else { host as usize })
    }

    unsafe fn free(&self, place: Place, address: usize, _bytes: usize) {
        // SAFETY: the caller vouches for the allocation, and nothing is using it after the wait.
        self.release(|| unsafe {
            let _ = (self.api.cuCtxSynchronize)();
            match place {
                Place::Device => (self.api.cuMemFree_v2)(address as _),
                Place::Pinned => (self.api.cuMemFreeHost)(address as _),
            }
        });
    }

    fn create_stream(&self) -> Result<Stream> {
        let (mut stream, flags) = (ptr::null_mut(), libcuda::STREAM_NON_BLOCKING);
        // SAFETY: the output outlives the call.
        self.api.check(self.call(|| unsafe { (self.api.cuStreamCreate)(&mut stream, flags) }))?;
        Ok(Stream(stream as usize))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: passed on from the caller.
        self.release(|| unsafe { (self.api.cuStreamDestroy_v2)(stream.0 as _) });
    }

    unsafe fn copy(&self, stream: Stream, to: usize, from: usize, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller. The driver tells the kinds of memory from the addresses.
        self.api.check(self.call(|| unsafe { (self.api.cuMemcpyAsync)(to as _, from as _, bytes, stream.0 as _) }))
    }

    unsafe fn zero(&self, stream: Stream, address: usize, words: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.api.check(self.call(|| unsafe { (self.api.cuMemsetD32Async)(address as _, 0, words, stream.0 as _) }))
    }

    unsafe fn launch(&self, stream: Stream, Launch { entry, arguments, shape, max_registers }: Launch) -> Result<()> {
        let (function, [across, down]) = (self.function(entry, max_registers)? as _, shape.blocks);
        let mut parameters = [ptr::from_ref(arguments).cast_mut().cast::<c_void>()];
        let (parameters, shared, stream) = (parameters.as_mut_ptr(), 4 * shape.shared_words, stream.0 as _);
        // SAFETY: passed on from the caller. The driver copies the one parameter before it returns.
        self.api.check(self.call(|| unsafe {
            (self.api.cuLaunchKernel)(
                function,
                across,
                down,
                1,
                shape.threads,
                1,
                1,
                shared,
                stream,
                parameters,
                ptr::null_mut(),
            )
        }))
    }

    fn order(&self, first: Stream, then: Stream) -> Result<()> {
        let (api, mut event) = (self.api, ptr::null_mut());
        // SAFETY: the streams are as for `wait`. The driver keeps an event that is destroyed until it has fired.
        api.check(self.call(|| unsafe {
            (api.cuEventCreate)(&mut event, libcuda::EVENT_DISABLE_TIMING).and_then(|| {
                let status = (api.cuEventRecord)(event, first.0 as _);
                let status = status.and_then(|| (api.cuStreamWaitEvent)(then.0 as _, event, 0));
                let _ = (api.cuEventDestroy_v2)(event);
                status
            })
        }))
    }

    fn wait(&self, stream: Option<Stream>) -> Result<()> {
        // SAFETY: streams come from `create_stream`, or from a caller who vouches for them.
        self.api.check(self.call(|| unsafe {
            match stream {
                Some(stream) => (self.api.cuStreamSynchronize)(stream.0 as _),
                None => (self.api.cuCtxSynchronize)(),
            }
        }))
    }
}
