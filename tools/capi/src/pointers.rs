//! Every access through a raw pointer. Each relies on the header's contract: a pointer that is not
//! null is aligned, and valid for its type and count until the call returns.
//!
//! Single values need no helper: they are `Option<&T>`, which has the layout of a C pointer.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::slice;

use crate::status::{
    Failure, Outcome, VOXHERD_ERROR_NULL, VOXHERD_ERROR_SIZE, VOXHERD_ERROR_UTF8, bad_argument,
};

/// No struct will grow beyond this, so a greater `size` was never set.
const MAX_STRUCT_SIZE: usize = 1 << 16;

/// A UTF-8 string that ends in a NUL.
#[repr(transparent)]
pub struct VoxherdString(*const c_char);

impl VoxherdString {
    pub(crate) fn optional(&self, what: &str) -> Outcome<Option<&str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: only C makes this type, for the length of a call, and it promises the NUL.
        let text = unsafe { CStr::from_ptr(self.0) }.to_str();
        text.map(Some)
            .map_err(|_| Failure::Error(VOXHERD_ERROR_UTF8, format!("{what} is not UTF-8")))
    }

    /// The text. `what` names it in an error.
    pub fn get(&self, what: &str) -> Outcome<&str> {
        required(self.optional(what)?, what)
    }
}

/// What a pointer that must not be null points to.
pub fn required<T>(pointer: Option<T>, what: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::Error(VOXHERD_ERROR_NULL, format!("{what} is NULL")))
}

fn check_array<T>(items: *const T, count: usize, what: &str) -> Outcome {
    required((!items.is_null()).then_some(()), what)?;
    if count > isize::MAX as usize / size_of::<T>() {
        let message = format!("{what} cannot have {count} items");
        return Err(Failure::Error(VOXHERD_ERROR_SIZE, message));
    }
    items.is_aligned().then_some(()).ok_or_else(|| bad_argument(format!("{what} is not aligned")))
}

/// # Safety
/// `items` is null or has `count` items, which stay as they are for `'a`.
pub unsafe fn array<'a, T>(items: *const T, count: usize, what: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(items, count, what)?;
    // SAFETY: null, alignment and size are checked, and the rest is the caller's promise.
    Ok(unsafe { slice::from_raw_parts(items, count) })
}

/// # Safety
/// `to` is null or has room for `items`, and is no memory of the library's.
pub(crate) unsafe fn fill<T: Copy>(to: *mut T, items: &[T], what: &str) -> Outcome {
    if !items.is_empty() {
        check_array(to, items.len(), what)?;
        // SAFETY: null and alignment are checked, and the rest is the caller's promise.
        unsafe { to.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    Ok(())
}

/// The `size` that a growing struct starts with. `least` is its size when it was first released.
///
/// # Safety
/// `T` starts with a `u32`, and `growing` is null or points to one.
unsafe fn size_field<T>(growing: *const T, least: usize, what: &str) -> Outcome<usize> {
    check_array(growing, 1, what)?;
    // SAFETY: null and alignment are checked, and the rest is the caller's promise.
    let size = unsafe { growing.cast::<u32>().read() } as usize;
    if !(least..=MAX_STRUCT_SIZE).contains(&size) {
        let message = format!("the size of {what} is {size}; set it to the struct's sizeof");
        return Err(Failure::Error(VOXHERD_ERROR_SIZE, message));
    }
    Ok(size)
}

/// A copy of a struct that has not grown yet; see [`grown_in`].
///
/// # Safety
/// As for [`grown_in`].
pub(crate) unsafe fn growing_in<T>(growing: *const T, what: &str) -> Outcome<T> {
    // SAFETY: the caller's promise.
    unsafe { grown_in(growing, size_of::<T>(), what) }
}

/// A copy of a struct whose size was `first` when it was released. Fields that the caller's header
/// lacks are zero. Those of a later release must be, since they would be ignored.
///
/// # Safety
/// `T` starts with its `u32` size and takes any bits. `growing` is null or has that many bytes.
pub(crate) unsafe fn grown_in<T>(growing: *const T, first: usize, what: &str) -> Outcome<T> {
    // SAFETY: the caller's promise.
    let size = unsafe { size_field(growing, first, what) }?;
    let known = size.min(size_of::<T>());
    // SAFETY: the size says that these bytes are there.
    let later = unsafe { array(growing.cast::<u8>().add(known), size - known, what) }?;
    if later.iter().any(|&byte| byte != 0) {
        return Err(bad_argument(format!("{what} sets a field that only a later voxherd has")));
    }
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: both have `known` bytes, and `T` takes any bits.
    unsafe {
        copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(growing.cast(), known);
        Ok(copy.assume_init())
    }
}

/// A growing struct to fill, whose first release had all of `T`. Fields that a later release adds
/// are left as they are.
///
/// # Safety
/// `T` starts with its `u32` size. `growing` is null or has that many bytes, which nothing else
/// uses for `'a`.
pub(crate) unsafe fn growing_out<'a, T>(
    growing: *mut T,
    what: &str,
) -> Outcome<&'a mut MaybeUninit<T>> {
    // SAFETY: the caller's promise, and then the size says that there is room for a `T`.
    unsafe {
        size_field(growing, size_of::<T>(), what)?;
        Ok(&mut *growing.cast())
    }
}

/// Points `items` and `count` at a list that the engine keeps.
pub fn lend_list<T>(
    list: &[T],
    items: Option<&mut MaybeUninit<*const T>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> Outcome {
    let (items, count) = (required(items, "the list")?, required(count, "count")?);
    items.write(list.as_ptr());
    count.write(list.len());
    Ok(())
}

/// The value for the `size` of a struct that the library fills.
pub(crate) const fn size<T>() -> u32 {
    size_of::<T>() as u32
}
