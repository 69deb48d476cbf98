"""The process that holds the Vulkan device. It answers each dispatch with the buffers, or with what went wrong."""

from __future__ import annotations

import itertools
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

from oracles.vulkan.messages import Descriptor, Dispatch, Greeting, Reply

try:
    import vulkan as vk
except OSError:
    vk = None

_LIMITS = {
    "STORAGE_BUFFER": "maxPerStageDescriptorStorageBuffers",
    "UNIFORM_BUFFER": "maxPerStageDescriptorUniformBuffers",
    "STORAGE_TEXEL_BUFFER": "maxPerStageDescriptorStorageImages",
    "UNIFORM_TEXEL_BUFFER": "maxPerStageDescriptorSampledImages",
}


class Obstacle(Exception):
    """The device cannot run this."""


class Device:
    """A GPU if there is one, and otherwise whatever runs on the CPU, with every feature that it has."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        found = [(one, vk.vkGetPhysicalDeviceProperties(one)) for one in vk.vkEnumeratePhysicalDevices(instance)]
        usable = [pair for pair in found if pair[1].apiVersion >= application.apiVersion]
        if not usable:
            raise Obstacle("no driver has Vulkan 1.3")
        physical, self._properties = min(usable, key=lambda pair: pair[1].deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU)
        self.name = str(self._properties.deviceName)
        self.is_hardware = self._properties.deviceType != vk.VK_PHYSICAL_DEVICE_TYPE_CPU
        families = enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(physical))
        family = next(index for index, one in families if one.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
        newest = vk.VkPhysicalDeviceVulkan13Features()
        newer = vk.VkPhysicalDeviceVulkan12Features(pNext=newest)
        new = vk.VkPhysicalDeviceVulkan11Features(pNext=newer)
        features = vk.VkPhysicalDeviceFeatures2(pNext=new)
        vk.lib.vkGetPhysicalDeviceFeatures2(physical, vk.ffi.addressof(features))
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])
        self._device = vk.vkCreateDevice(
            physical, vk.VkDeviceCreateInfo(pNext=features, pQueueCreateInfos=[queue]), None
        )
        self._queue = vk.vkGetDeviceQueue(self._device, family, 0)
        self._family = family
        self._memories = vk.vkGetPhysicalDeviceMemoryProperties(physical)

    def _make(self, stack: ExitStack, kind: str, **fields: Any) -> Any:
        made = getattr(vk, f"vkCreate{kind}")(self._device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        stack.callback(getattr(vk, f"vkDestroy{kind}"), self._device, made, None)
        return made

    def _buffer(self, stack: ExitStack, described: Descriptor) -> tuple[Any, Any]:
        """What its descriptor holds, and its memory as the host sees it."""
        data, usage = described.data, getattr(vk, f"VK_BUFFER_USAGE_{described.kind}_BIT")
        size = max(len(data), 1)  # Vulkan has no empty buffers.
        buffer = self._make(stack, "Buffer", size=size, usage=usage)
        needs = vk.vkGetBufferMemoryRequirements(self._device, buffer)
        visible = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
        kind = next(
            index
            for index in range(self._memories.memoryTypeCount)
            if needs.memoryTypeBits >> index & 1
            and self._memories.memoryTypes[index].propertyFlags & visible == visible
        )
        wanted = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=kind)
        memory = vk.vkAllocateMemory(self._device, wanted, None)
        stack.callback(vk.vkFreeMemory, self._device, memory, None)
        vk.vkBindBufferMemory(self._device, buffer, memory, 0)
        view = vk.vkMapMemory(self._device, memory, 0, size, 0)
        view[: len(data)] = data
        if described.format:
            format_ = getattr(vk, f"VK_FORMAT_{described.format}")
            return self._make(stack, "BufferView", buffer=buffer, format=format_, range=size), view
        return vk.VkDescriptorBufferInfo(buffer=buffer, offset=0, range=size), view

    def _bind(self, stack: ExitStack, dispatch: Dispatch, descriptors: list[Any]) -> tuple[Any, Any]:
        """The pipeline's layout, and its descriptor sets."""
        limits = self._properties.limits
        counts = Counter(one[:3] for one in dispatch.buffers)
        totals = Counter(one.kind for one in dispatch.buffers)
        kinds = {kind: getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}") for kind in _LIMITS}
        set_count = 1 + max((one.set for one in dispatch.buffers), default=0)
        has_too_many = any(totals[kind] > getattr(limits, limit) for kind, limit in _LIMITS.items())
        if set_count > limits.maxBoundDescriptorSets or has_too_many:
            raise Obstacle("the shader binds more sets or buffers than the device takes")
        layouts = []
        for wanted in range(set_count):
            bindings = [
                vk.VkDescriptorSetLayoutBinding(binding, kinds[kind], count, vk.VK_SHADER_STAGE_COMPUTE_BIT)
                for (number, binding, kind), count in counts.items()
                if number == wanted
            ]
            layouts.append(self._make(stack, "DescriptorSetLayout", pBindings=bindings or None))
        room = [vk.VkDescriptorPoolSize(number, 1 + totals[kind]) for kind, number in kinds.items()]
        pool = self._make(stack, "DescriptorPool", maxSets=set_count, pPoolSizes=room)
        sets = vk.vkAllocateDescriptorSets(
            self._device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        )
        remaining = iter(descriptors)
        for (number, binding, kind), count in counts.items():
            contents = {"pTexelBufferView" if "TEXEL" in kind else "pBufferInfo": [*itertools.islice(remaining, count)]}
            write = vk.VkWriteDescriptorSet(
                dstSet=sets[number], dstBinding=binding, descriptorCount=count, descriptorType=kinds[kind], **contents
            )
            vk.vkUpdateDescriptorSets(self._device, 1, [write], 0, None)
        return self._make(stack, "PipelineLayout", pSetLayouts=layouts), sets

    def run(self, dispatch: Dispatch) -> list[bytes]:
        device, compute = self._device, vk.VK_PIPELINE_BIND_POINT_COMPUTE
        with ExitStack() as stack:
            buffers = [self._buffer(stack, one) for one in dispatch.buffers]
            layout, sets = self._bind(stack, dispatch, [descriptor for descriptor, _ in buffers])
            module = self._make(stack, "ShaderModule", codeSize=len(dispatch.binary), pCode=dispatch.binary)
            stage = vk.VkPipelineShaderStageCreateInfo(
                stage=vk.VK_SHADER_STAGE_COMPUTE_BIT, module=module, pName=dispatch.entry
            )
            wanted = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
            pipeline = vk.vkCreateComputePipelines(device, vk.VK_NULL_HANDLE, 1, [wanted], None)[0]
            stack.callback(vk.vkDestroyPipeline, device, pipeline, None)
            pool = self._make(stack, "CommandPool", queueFamilyIndex=self._family)
            commands = vk.vkAllocateCommandBuffers(
                device, vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            )[0]
            vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
            vk.vkCmdBindPipeline(commands, compute, pipeline)
            vk.vkCmdBindDescriptorSets(commands, compute, layout, 0, len(sets), sets, 0, None)
            vk.vkCmdDispatch(commands, *dispatch.groups)
            to_host = vk.VkMemoryBarrier(
                srcAccessMask=vk.VK_ACCESS_SHADER_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT
            )
            stages = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, vk.VK_PIPELINE_STAGE_HOST_BIT
            vk.vkCmdPipelineBarrier(commands, *stages, 0, 1, [to_host], 0, None, 0, None)
            vk.vkEndCommandBuffer(commands)
            vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
            vk.vkQueueWaitIdle(self._queue)
            return [bytes(view[: len(data)]) for (_, view), (*_, data) in zip(buffers, dispatch.buffers, strict=True)]


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    if vk is None:
        connection.send(Greeting(problem="libvulkan is not installed"))
        return
    with suppress(EOFError, ConnectionError):
        kind: type[Greeting | Reply] = Greeting
        try:
            device = Device()
            connection.send(Greeting(device.name, device.is_hardware))
            kind = Reply
            while True:
                connection.send(Reply(tuple(device.run(connection.recv()))))
        except (vk.VkError, vk.VkException) as error:
            connection.send(kind(problem=f"the driver answers {type(error).__name__}"))
        except Obstacle as obstacle:
            connection.send(kind(problem=str(obstacle)))


if __name__ == "__main__":
    main()
